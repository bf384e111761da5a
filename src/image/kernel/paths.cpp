#include "image/kernel/paths.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <charconv>

#include "image/kernel/memory_use.hpp"
#include "image/machine/user.hpp"

namespace vmpi::image {
namespace {

// Removes a path's first component, and the slashes around it.
std::string_view take_component(std::string_view& path) {
  const auto skip_slashes = [&] {
    path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
  };
  skip_slashes();
  const std::string_view component = path.substr(0, path.find('/'));
  path.remove_prefix(component.size());
  skip_slashes();
  return component;
}

int number_in(std::string_view text) {
  int number = -1;
  const char* end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : -1;
}

std::optional<std::string> proc_entry_of(const Process& process, std::string_view path) {
  if (!path.starts_with('/')) return std::nullopt;
  const std::string_view top = take_component(path);
  const std::string_view name = take_component(path);
  if (top == "dev") {
    if (name == "fd") return path.empty() ? "fd" : "fd/" + std::string(path);
    if (name == "stdin") return "fd/0";
    if (name == "stdout") return "fd/1";
    if (name == "stderr") return "fd/2";
  }
  if (top != "proc" || (name != "self" && name != "thread-self" && number_in(name) != process.id)) {
    return std::nullopt;
  }
  std::string_view rest = path;
  const bool of_thread =
      take_component(rest) == "task" && Job::is_virtual_id(number_in(take_component(rest)));
  return std::string(of_thread ? rest : path);
}

void resolve_proc_entry(Process& process, HostPath& path) {
  std::string_view rest = *path.proc_entry;
  const std::string_view name = take_component(rest);
  path.text = "/proc/self/" + *path.proc_entry;
  if (name == "exe") path.text = *process.image().path;
  if (name == "cwd") path.held = process.directory();
  if (name == "fd" && !rest.empty()) {
    path.held = process.descriptors.find(number_in(take_component(rest)));
    require(path.held != nullptr, ENOENT);
    if (rest.empty()) path.descriptor = path.held;
  }
  if (!path.held) return;
  path.text = path_through(path.held->host.get());
  if (!rest.empty()) path.text.append("/").append(rest);
}

std::string describe_regions(const Regions& regions) {
  std::string text;
  for (const auto& [begin, region] : regions) {
    const auto allows = [&protection = region.protection](int bit, char letter) {
      return (protection & bit) != 0 ? letter : '-';
    };
    std::string name = region.path ? *region.path : "";
    if (region.kind == Region::Kind::stack) name = "[stack]";
    if (region.kind == Region::Kind::heap) name = "[heap]";
    text += fmt::format("{:08x}-{:08x} {}{}{}{} {:08x} 00:00 0 {}\n", begin, region.end,
                        allows(PROT_READ, 'r'), allows(PROT_WRITE, 'w'), allows(PROT_EXEC, 'x'),
                        region.shared ? 's' : 'p', region.offset, name);
  }
  return text;
}

std::string bytes_in(Span span) {
  std::string bytes(span.end - span.begin, '\0');
  copy_from_user(bytes.data(), span.begin, bytes.size());
  return bytes;
}

}  // namespace

std::string HostPath::standalone() const {
  if (directory == AT_FDCWD || text.starts_with('/')) return text;
  return text.empty() ? text : path_through(directory) + "/" + text;
}

HostPath resolve_path(Process& process, int directory, std::string path) {
  HostPath resolved;
  resolved.directory = AT_FDCWD;
  resolved.proc_entry = proc_entry_of(process, path);
  resolved.text = std::move(path);
  if (resolved.proc_entry) {
    resolve_proc_entry(process, resolved);
  } else if (!resolved.text.starts_with('/')) {
    resolved.held =
        directory == AT_FDCWD ? process.directory() : process.descriptors.find(directory);
    if (resolved.held) resolved.directory = resolved.held->host.get();
    if (!resolved.held && directory != AT_FDCWD) resolved.directory = -1;
  }
  return resolved;
}

std::optional<std::string> read_proc_entry(Thread& thread, const std::string& entry) {
  const Process& process = thread.process;
  if (entry == "maps") return describe_regions(process.memory.regions());
  if (entry == "cmdline") return bytes_in(process.image().arguments);
  if (entry == "environ") return bytes_in(process.image().environment);
  if (entry == "auxv") return bytes_in(process.image().auxiliary_vector);
  if (entry == "comm") return std::string(thread.name.data()) + "\n";
  return read_memory_use(entry, process.job.scheduler.local_size());
}

UmaskScope::UmaskScope(Process& process) : job_(process.job), mask_(process.umask.load()) {
  if (mask_ == job_.umask) {
    job_.umask_mutex.lock_shared();
  } else {
    job_.umask_mutex.lock();
    host_call(SYS_umask, mask_);
  }
}

UmaskScope::~UmaskScope() {
  if (mask_ == job_.umask) {
    job_.umask_mutex.unlock_shared();
  } else {
    host_call(SYS_umask, job_.umask);
    job_.umask_mutex.unlock();
  }
}

}  // namespace vmpi::image

// Opening files, and the working directory.
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "image/calls/calls.hpp"
#include "image/kernel/paths.hpp"

namespace vmpi::image {
namespace {

File file_holding(const std::string& contents) {
  HostFd fd(host_call(SYS_memfd_create, "proc", MFD_CLOEXEC));
  checked(host_call(SYS_pwrite64, fd.get(), contents.data(), contents.size(), 0));
  return std::make_shared<OpenFile>(std::move(fd));
}

// Null if the real kernel can open the path.
File open_own_entry(Thread& thread, const HostPath& path) {
  if (path.descriptor && path.descriptor->stream) return path.descriptor;
  if (!path.proc_entry) return nullptr;
  if (*path.proc_entry == "fd" || *path.proc_entry == "fd/") {
    File listing = std::make_shared<OpenFile>(open_host_file("/proc/self/fd", O_RDONLY));
    listing->lists_descriptors = true;
    return listing;
  }
  const std::optional<std::string> contents = read_proc_entry(thread, *path.proc_entry);
  return contents ? file_holding(*contents) : nullptr;
}

bool is_special_file(const HostPath& path) {
  struct stat status {};
  return host_call(SYS_newfstatat, path.directory, path.text.c_str(), &status, 0) == 0 &&
         !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

// Few opens block, and asking first would slow down all. So one that a tick finds waiting for the
// other end of a FIFO, or for a device, starts over on a helper thread.
long open_for_real(Thread& thread, const HostPath& path, int flags, mode_t mode) {
  if (!thread.wait.offload) {
    std::optional<UmaskScope> umask;
    if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) umask.emplace(thread.process);
    const Arguments attempt =
        as_arguments(path.directory, path.text.c_str(), flags | O_CLOEXEC, mode);
    const long result = host_call_until_tick(SYS_openat, attempt);
    if (result != -EINTR) return result;
    if (!is_special_file(path)) return host_call(SYS_openat, attempt);
  }
  const auto copy = std::make_shared<HostPath>(path);
  const Arguments arguments =
      as_arguments(copy->directory, copy->text.c_str(), (flags & ~O_CREAT) | O_CLOEXEC);
  return thread.offload({SYS_openat, arguments, {copy}}, Restart::if_asked);
}

long copy_text(const std::string& text, Address buffer, std::size_t size) {
  size = std::min(size, text.size());
  copy_to_user(buffer, text.data(), size);
  return size;
}

long change_directory(Process& process, const HostPath& path) {
  HostFd fd(
      host_call(SYS_openat, path.directory, path.text.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  checked(host_call(SYS_faccessat, fd.get(), ".", X_OK));
  const std::lock_guard lock(process.mutex);
  process.working_directory = std::make_shared<OpenFile>(std::move(fd));
  return 0;
}

long list_descriptors(Process& process, const OpenFile& listing, Address buffer, std::size_t size) {
  constexpr std::size_t record_size = 32;
  const Descriptors::Table table = process.descriptors.table();
  std::size_t used = 0;
  for (auto next = table.lower_bound(host_call(SYS_lseek, listing.host.get(), 0, SEEK_CUR));
       next != table.end() && used + record_size <= size; ++next, used += record_size) {
    dirent64 record{1, next->first + 1L, record_size, DT_LNK, {}};
    std::to_string(next->first).copy(record.d_name, sizeof record.d_name);
    copy_to_user(buffer + used, &record, record_size);
    host_call(SYS_lseek, listing.host.get(), record.d_off, SEEK_SET);
  }
  return used;
}

}  // namespace

long sys_openat(Thread& thread, int directory, Address name, int flags, mode_t mode) {
  Process& process = thread.process;
  HostPath path = resolve_path(process, directory, read_path(name));
  File file = open_own_entry(thread, path);
  if (!file) {
    const long result = open_for_real(thread, path, flags, mode);
    if (result < 0) return result;
    file = std::make_shared<OpenFile>(HostFd(result));
    if (path.text.starts_with('/') && !path.proc_entry) {
      file->name = std::make_shared<std::string>(std::move(path.text));
    }
  }
  return process.add_descriptor(std::move(file), (flags & O_CLOEXEC) != 0);
}

long sys_open(Thread& thread, Address name, int flags, mode_t mode) {
  return sys_openat(thread, AT_FDCWD, name, flags, mode);
}

long sys_creat(Thread& thread, Address name, mode_t mode) {
  return sys_open(thread, name, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

long sys_readlinkat(Thread& thread, int directory, Address name, Address buffer, int size) {
  require(size > 0, EINVAL);
  const std::string asked = read_path(name);
  if (asked == "/proc/self") return copy_text(std::to_string(thread.process.id), buffer, size);
  const HostPath path = resolve_path(thread.process, directory, asked);
  if (path.proc_entry == "exe") return copy_text(path.text, buffer, size);
  return host_call(SYS_readlinkat, path.directory, path.text.c_str(), buffer, size);
}

long sys_readlink(Thread& thread, Address name, Address buffer, int size) {
  return sys_readlinkat(thread, AT_FDCWD, name, buffer, size);
}

long sys_getdents64(Thread& thread, int fd, Address buffer, unsigned size) {
  const File file = thread.process.descriptors.at(fd);
  if (file->lists_descriptors) return list_descriptors(thread.process, *file, buffer, size);
  return host_call(SYS_getdents64, file->host.get(), buffer, size);
}

long sys_chdir(Thread& thread, Address name) {
  return change_directory(thread.process, resolve_path(thread.process, AT_FDCWD, read_path(name)));
}

long sys_fchdir(Thread& thread, int fd) {
  require(fd >= 0, EBADF);
  return change_directory(thread.process, resolve_path(thread.process, fd, "."));
}

long sys_getcwd(Thread& thread, Address buffer, std::size_t size) {
  const File directory = thread.process.directory();
  if (!directory) return host_call(SYS_getcwd, buffer, size);
  const std::string path = path_of(directory->host.get());
  struct stat status {};
  host_call(SYS_fstat, directory->host.get(), &status);
  require(status.st_nlink != 0, ENOENT);
  require(path.size() < size, ERANGE);
  return copy_text(path + '\0', buffer, size);
}

long sys_umask(Thread& thread, mode_t mask) {
  return thread.process.umask.exchange(mask & ACCESSPERMS);
}

}  // namespace vmpi::image

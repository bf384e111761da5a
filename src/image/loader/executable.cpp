#include "image/loader/executable.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

namespace vmpi::image {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

// The interpreter that a #! line names and its one optional argument; nothing for other files.
Strings read_script_line(int fd) {
  std::array<char, 256> head{};
  host_call(SYS_pread64, fd, head.data(), head.size() - 1, 0);
  std::string_view line = head.data();
  if (!line.starts_with("#!")) return {};
  line = trimmed(line.substr(2, line.find('\n') - 2));
  if (line.empty()) throw CallError{ENOEXEC, "its #! line names no interpreter"};
  const std::size_t gap = line.find_first_of(" \t");
  if (gap == std::string_view::npos) return {std::string(line)};
  return {std::string(line.substr(0, gap)), std::string(trimmed(line.substr(gap)))};
}

// Sets `unfit`, and opens nothing, for a file that only the kernel can run as it should be.
ElfFile open_to_run(int directory, const std::string& path) {
  struct stat status {};
  checked(host_call(SYS_newfstatat, directory, path.c_str(), &status, 0));
  require(S_ISREG(status.st_mode), EACCES);
  checked(host_call(SYS_faccessat, directory, path.c_str(), X_OK));
  ElfFile file;
  const long fd = host_call(SYS_openat, directory, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd == -EACCES) {
    file.elf.unfit = "it is not readable";
    return file;
  }
  file.fd = HostFd(fd);
  file.path = std::make_shared<std::string>(path_of(file.fd.get()));
  if ((status.st_mode & (S_ISUID | S_ISGID)) != 0)
    file.elf.unfit = "it is set-user-ID or set-group-ID";
  return file;
}

}  // namespace

Executable open_executable(int directory, std::string path, const std::string& name,
                           Strings arguments) {
  constexpr int most_nested_scripts = 4;
  if (arguments.empty()) arguments.emplace_back();
  Executable executable{name, std::move(arguments), open_to_run(directory, path), std::nullopt};
  path = name;
  for (int depth = 0; executable.unfit().empty(); ++depth) {
    const Strings line = read_script_line(executable.program.fd.get());
    if (line.empty()) {
      executable.program.elf = read_elf(executable.program.fd.get());
      break;
    }
    require(depth < most_nested_scripts, ELOOP);
    executable.arguments.front() = std::exchange(path, line.front());
    executable.arguments.insert(executable.arguments.begin(), line.begin(), line.end());
    executable.program = open_to_run(directory, path);
  }
  if (const std::string& loader = executable.program.elf.interpreter; !loader.empty()) {
    ElfFile& interpreter = executable.interpreter.emplace(open_to_run(directory, loader));
    interpreter.elf = read_elf(interpreter.fd.get());
    require(interpreter.elf.unfit.empty(), ELIBBAD);
  }
  return executable;
}

std::size_t count_objects(const Executable& executable, const Strings& environment) {
  if (!executable.interpreter) return 1;
  const Strings command{*executable.interpreter->path, "--list", *executable.program.path};
  HostPipe listing;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, listing.writer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, command[0].c_str(), &actions, nullptr,
                                const_cast<char**>(pointers_to(command).data()),
                                const_cast<char**>(pointers_to(environment).data()));
  posix_spawn_file_actions_destroy(&actions);
  checked(-error);
  listing.writer.close();
  const std::string text = read_to_end(listing.reader.get());
  waitpid(child, nullptr, 0);
  // A line for each library and the interpreter. The one for the vDSO stands in for the program.
  return std::max<std::size_t>(std::count(text.begin(), text.end(), '\n'), 2);
}

std::vector<const char*> pointers_to(const Strings& strings) {
  std::vector<const char*> pointers;
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace vmpi::image

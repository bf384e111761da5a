#include "image/machine/host.hpp"

#include <fcntl.h>

#include <climits>
#include <cstring>

#include "image/machine/assembly.hpp"

namespace vmpi::image {

std::string CallError::explanation() const {
  return reason.empty() ? strerrordesc_np(number) : reason;
}

namespace {

long call_once(long number, const Arguments& arguments) {
  register std::uint64_t fourth asm("r10") = arguments[3];
  register std::uint64_t fifth asm("r8") = arguments[4];
  register std::uint64_t sixth asm("r9") = arguments[5];
  asm volatile("syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth), "r"(fifth),
                 "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace

long host_call(long number, const Arguments& arguments) {
  // Some calls and file systems let a tick interrupt them despite SA_RESTART.
  long result = call_once(number, arguments);
  while (result == -EINTR && number != SYS_close) result = call_once(number, arguments);
  return result;
}

long host_call_until_tick(long number, const Arguments& arguments) {
  const std::atomic<bool> never{false};
  return vmpi_interruptible_call(number, arguments.data(), &never);
}

HostPipe::HostPipe() {
  std::array<int, 2> ends{};
  checked(host_call(SYS_pipe2, ends.data(), O_CLOEXEC));
  reader = HostFd(ends[0]);
  writer = HostFd(ends[1]);
}

std::string path_through(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

std::string path_of(int fd) {
  std::string path(PATH_MAX, '\0');
  path.resize(checked(host_call(SYS_readlink, path_through(fd).c_str(), path.data(), path.size())));
  path.shrink_to_fit();
  return path;
}

HostFd open_host_file(const std::string& path, int flags) {
  return HostFd(host_call(SYS_open, path.c_str(), flags | O_CLOEXEC));
}

std::string read_to_end(int fd) {
  std::string text;
  for (long got = 1; got != 0;) {
    const std::size_t size = text.size();
    text.resize(size + page_size);
    got = checked(host_call(SYS_read, fd, &text[size], page_size));
    text.resize(size + got);
  }
  return text;
}

std::string read_host_file(const std::string& path) {
  return read_to_end(open_host_file(path, O_RDONLY).get());
}

}  // namespace vmpi::image

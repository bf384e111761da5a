// The real kernel, as opposed to the one that ranks see. Results are the kernel's own: a negated
// error number, and never `errno`, whose address would go stale when a fiber changes workers.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace vmpi::image {

using Address = std::uintptr_t;
using Arguments = std::array<std::uint64_t, 6>;

inline constexpr std::size_t page_size = 4096;

constexpr Address round_down(Address value, std::size_t unit = page_size) {
  return value & ~(unit - 1);
}
constexpr Address round_up(Address value, std::size_t unit = page_size) {
  return round_down(value + unit - 1, unit);
}

/// Fails the system call that is being emulated. The user is told the `reason`, if there is one.
struct CallError {
  int number = 0;
  std::string reason = {};

  /// The reason, or else what the number means.
  [[nodiscard]] std::string explanation() const;
};

/// Throws a result that is an error.
inline long checked(long result) {
  if (result < 0) throw CallError{static_cast<int>(-result)};
  return result;
}

inline void require(bool condition, int error) {
  if (!condition) throw CallError{error};
}

template <typename T>
std::uint64_t as_word(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
    return reinterpret_cast<std::uint64_t>(value);
  } else {
    return static_cast<std::uint64_t>(value);
  }
}

template <typename... Values>
Arguments as_arguments(Values... values) {
  return {as_word(values)...};
}

long host_call(long number, const Arguments& arguments);

template <typename... Values>
long host_call(long number, Values... values) {
  const Arguments arguments = as_arguments(values...);
  return host_call(number, arguments);
}

/// For a call that seldom blocks: if it does, the worker's next tick ends it with EINTR.
long host_call_until_tick(long number, const Arguments& arguments);

/// Owns a real file descriptor.
class HostFd {
 public:
  HostFd() = default;
  /// Takes the result of a call that makes a descriptor, and throws if that is an error.
  explicit HostFd(long result) : fd_(static_cast<int>(checked(result))) {}
  HostFd(HostFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  HostFd& operator=(HostFd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~HostFd() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  long close() { return fd_ < 0 ? 0 : host_call(SYS_close, std::exchange(fd_, -1)); }

 private:
  int fd_ = -1;
};

struct HostPipe {
  HostPipe();
  HostFd reader;
  HostFd writer;
};

/// A path that leads to whatever the real descriptor `fd` refers to.
std::string path_through(int fd);

/// Where the real descriptor's file is now.
std::string path_of(int fd);

HostFd open_host_file(const std::string& path, int flags);
std::string read_to_end(int fd);
std::string read_host_file(const std::string& path);

template <typename T>
T random_value() {
  T value{};
  checked(host_call(SYS_getrandom, &value, sizeof value, 0));
  return value;
}

}  // namespace vmpi::image

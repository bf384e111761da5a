// A caller's mistake, on its way to the MPI error handler.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace vmpi {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// An MPI error class, or the code that a user's callback returned.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

[[noreturn, gnu::cold]] void throw_error(int code, fmt::string_view format, fmt::format_args args);

/// Throws an Error whose message names the offending value; the gate adds the call and the rank.
/// Safe on fast paths: it loads the engine's thread pointer, and the gate restores the rank's.
template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int code, const char* format, Args... args) {
  throw_error(code, format, fmt::make_format_args(args...));
}

}  // namespace vmpi

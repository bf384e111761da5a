// The three things that can be done with a system call.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

/// How an argument of a passed call is made fit for the real kernel.
enum class Use : std::uint8_t {
  any,
  fd,
  sink,       ///< a descriptor that the kernel itself writes to, and so not a standard stream
  directory,  ///< a descriptor from which the next argument, a path, starts
  path,
  pid,    ///< a process or thread; ranks stand for the calling worker
  pages,  ///< an address whose range, as long as the next argument, must be in the slot
};

enum Trait : std::uint8_t {
  plain = 0,
  opens = 1,    ///< returns a descriptor
  creates = 2,  ///< heeds the umask
  slow = 4,     ///< may block, and so runs on a helper thread
  no_restart = 8,
};

struct Row {
  using Handler = long (*)(Thread& thread, const Row& row);

  long number = -1;
  Handler handler = nullptr;
  std::array<Use, 6> uses{};
  int traits = plain;
  int error = 0;
};

long pass_call(Thread& thread, const Row& row);

/// Made for real, with its arguments translated.
constexpr Row passed(long number, std::array<Use, 6> uses = {}, int traits = plain) {
  return {number, pass_call, uses, traits};
}

/// Fails with `error`; or, if that is zero, succeeds without doing anything.
constexpr Row refused(long number, int error) {
  return {number, [](Thread&, const Row& row) -> long { return -row.error; }, {}, plain, error};
}

template <typename... Parameters>
long call_with_registers(long (*function)(Thread&, Parameters...), Thread& thread) {
  const Arguments arguments = thread.registers.call_arguments();
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    return function(thread, static_cast<Parameters>(arguments[index])...);
  }
  (std::index_sequence_for<Parameters...>());
}

/// Served by `function`, whose parameters after the thread are the call's.
template <auto function>
constexpr Row emulated(long number) {
  return {number, [](Thread& thread, const Row&) { return call_with_registers(function, thread); }};
}

}  // namespace vmpi::image

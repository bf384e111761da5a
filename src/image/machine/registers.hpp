#pragma once

#include <sys/ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "image/machine/host.hpp"

namespace vmpi::image {

/// The bytes below the stack pointer that a function may use without moving it.
inline constexpr std::size_t red_zone = 128;

/// A thread's registers while it is not in its own code. Unlike a signal frame, this refers to
/// nothing of the kernel's or of a worker's, so it can be resumed anywhere.
class Registers {
 public:
  /// An XSAVE area in the standard format, with room for everything up to AVX-512.
  using Extended = std::array<std::byte, 2688>;

  /// As a program finds them at its entry point.
  Registers() { reset_extended(); }

  std::uint64_t& operator[](int index) { return general[index]; }
  std::uint64_t operator[](int index) const { return general[index]; }

  /// Copies a signal frame, and the thread pointer that is loaded.
  void capture(const ucontext_t& frame);

  /// Gives the vector registers and the floating-point mode their initial values.
  void reset_extended();

  [[nodiscard]] Arguments call_arguments() const {
    return {general[REG_RDI], general[REG_RSI], general[REG_RDX],
            general[REG_R10], general[REG_R8],  general[REG_R9]};
  }

  /// Steps back onto the system call instruction that was trapped.
  void rewind_call() { general[REG_RIP] -= 2; }

  [[nodiscard]] std::array<std::uint64_t, 17> in_dwarf_order() const;

  [[noreturn]] void resume() const;

  alignas(64) Extended extended{};
  std::array<std::uint64_t, REG_EFL + 1> general{};  ///< indexed by REG_*
  Address thread_pointer = 0;
};

/// Whether programs on this machine may use XSAVE and write `fs`.
bool registers_are_switchable();

}  // namespace vmpi::image

// How the job's address range is divided among ranks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "image/machine/host.hpp"

namespace vmpi::image {

/// The kernel puts a position-independent executable, and all that it maps, above this.
inline constexpr Address slots_limit = 0x5500'0000'0000;

/// One rank's addresses. Things that are used together are neighbours, so that they share page
/// tables and, where the kernel can join them, mappings:
///
///     begin     <- stack | libraries and mmap ->     | executable, heap ->     end
///                    stack_top                    executable
struct Slot {
  Address begin = 0;
  Address stack_top = 0;
  Address executable = 0;
  Address end = 0;

  [[nodiscard]] bool holds(Address address, std::size_t length) const {
    return address >= begin && address <= end && length <= end - address;
  }
};

/// Left unmapped below a stack, however large.
inline constexpr std::size_t stack_guard_size = std::size_t{1} << 20;

class Slots {
 public:
  /// Throws std::runtime_error if there is no room for such stacks. `seed` shifts the range.
  Slots(int ranks, std::uint64_t stack_limit, std::uint64_t seed);

  [[nodiscard]] Slot operator[](int rank) const;

  /// Where the vDSO that all ranks share goes.
  [[nodiscard]] Address shared_page() const { return base_ - page_size; }

 private:
  Address base_;
  std::size_t size_;
  std::size_t stack_room_;
};

/// Throws std::runtime_error if this process has a mapping below `slots_limit`.
void check_slots_are_free();

}  // namespace vmpi::image

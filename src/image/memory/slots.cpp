#include "image/memory/slots.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <stdexcept>

namespace vmpi::image {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr Address slots_floor = Address{1} << 36;
constexpr std::size_t most_shift = std::size_t{1} << 41;
constexpr std::size_t most_stagger = 16 * huge_page;

// Keeps ranks' pages out of the same cache and TLB sets. The result is at least half a megabyte
// into a huge page, so that a shallow stack never touches a range that could be backed by one.
std::size_t stagger(std::size_t rank) {
  return rank % 15 * huge_page + (128 + rank * 37 % 383) * page_size;
}

}  // namespace

Slots::Slots(int ranks, std::uint64_t stack_limit, std::uint64_t seed)
    : base_(slots_floor + round_down(seed % most_shift, huge_page)),
      size_(round_down((slots_limit - slots_floor - most_shift) / ranks, huge_page)),
      stack_room_(round_down(size_ / 8, huge_page)) {
  if (size_ < 8 * most_stagger) {
    throw std::runtime_error(fmt::format("the address space has no room for {} ranks", ranks));
  }
  if (stack_limit == RLIM_INFINITY) return;
  if (stack_limit > size_ / 2) {
    throw std::runtime_error(
        fmt::format("stacks of {} MiB do not fit: with {} ranks, --stack-size can be at most {}M",
                    stack_limit >> 20, ranks, size_ / 2 >> 20));
  }
  stack_room_ = std::max(stack_room_, round_up(stack_limit + stack_guard_size, huge_page));
}

Slot Slots::operator[](int rank) const {
  const Address begin = base_ + size_ * rank;
  const Address end = begin + size_;
  return {.begin = begin,
          .stack_top = begin + stack_room_ + stagger(rank),
          .executable = round_down(end - size_ / 8 - most_stagger, huge_page) + stagger(rank),
          .end = end};
}

void check_slots_are_free() {
  const Address lowest = std::stoull(read_host_file("/proc/self/maps"), nullptr, 16);
  if (lowest < slots_limit) {
    throw std::runtime_error(
        fmt::format("rank images need the addresses below {:#x}, but {:#x} is in use; try --native",
                    slots_limit, lowest));
  }
}

}  // namespace vmpi::image

// How a target datatype travels: as the places that one fragment touches, never as a recipe. So the
// target builds nothing and keeps nothing, and checks each place with a few comparisons.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "onesided/access.hpp"

namespace vmpi::onesided {

/// The most data that one record reads or writes.
inline constexpr std::int64_t max_fragment = 16 << 10;

/// `count` runs of `size` bytes, `stride` apart, from `offset` in a member's memory.
struct Strip {
  std::int64_t offset = 0;
  std::int64_t stride = 0;
  std::int32_t count = 0;
  std::int32_t size = 0;
};

using Strips = std::span<const Strip>;

/// Lists where the data of `place` from `position` lies, in order, and returns how many bytes it
/// has listed: a multiple of `element`, and few enough to share a record with their strips.
std::int64_t list_strips(const Buffer& place, std::int64_t position, std::int64_t element,
                         std::vector<Strip>& strips);

/// The bytes in them all; nothing if one is empty or leaves `span`, or they exceed a fragment.
std::optional<std::int64_t> measure(Strips strips, Span span);

/// Copy between the strips, in the memory at `base`, and contiguous memory.
void gather(Address base, Strips strips, std::byte* packed);
void scatter(const std::byte* packed, Address base, Strips strips);

}  // namespace vmpi::onesided

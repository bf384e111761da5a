#include "onesided/strips.hpp"

#include <algorithm>

#include "datatypes/blocks.hpp"

namespace vmpi::onesided {
namespace {

void append(std::vector<Strip>& strips, const Run& run) {
  if (!strips.empty() && strips.back().size == run.bytes) {
    Strip& last = strips.back();
    if (last.count == 1) last.stride = run.address - last.offset;
    if (run.address - last.stride == last.offset + (last.count - 1) * last.stride) {
      ++last.count;
      return;
    }
  }
  strips.push_back({run.address, 0, 1, static_cast<std::int32_t>(run.bytes)});
}

}  // namespace

std::int64_t list_strips(const Buffer& place, std::int64_t position, std::int64_t element,
                         std::vector<Strip>& strips) {
  // Leaves room for the few strips of a regular layout, which then fits at the first try.
  std::int64_t bytes = max_fragment - 16 * std::int64_t{sizeof(Strip)};
  for (;;) {
    bytes = std::min(bytes - bytes % element, place.bytes - position);
    strips.clear();
    if (place.type == nullptr) {
      append(strips, {address_of(place.base) + position, position, bytes});
      return bytes;
    }
    for (const Run& run : list_runs(place, position, bytes)) append(strips, run);
    const auto needed = static_cast<std::int64_t>(strips.size() * sizeof(Strip)) + bytes;
    if (needed <= max_fragment) return bytes;
    bytes = bytes * (max_fragment * 7 / 8) / needed;
  }
}

std::optional<std::int64_t> measure(Strips strips, Span span) {
  std::int64_t total = 0;
  for (const Strip& strip : strips) {
    if (strip.count <= 0 || strip.size <= 0) return std::nullopt;
    total += std::int64_t{strip.count} * strip.size;
    const __int128_t first = strip.offset;
    const __int128_t last = first + __int128_t{strip.count - 1} * strip.stride;
    if (total > max_fragment || std::min(first, last) < span.begin ||
        std::max(first, last) + strip.size > span.end) {
      return std::nullopt;
    }
  }
  return total;
}

void gather(Address base, Strips strips, std::byte* packed) {
  for (const auto& [offset, stride, count, size] : strips) {
    copy_strip({address_of(packed), size}, {base + offset, count > 1 ? stride : size}, count, size);
    packed += count * size;
  }
}

void scatter(const std::byte* packed, Address base, Strips strips) {
  for (const auto& [offset, stride, count, size] : strips) {
    copy_strip({base + offset, count > 1 ? stride : size}, {address_of(packed), size}, count, size);
    packed += count * size;
  }
}

}  // namespace vmpi::onesided

// memcpy without the call, for the few bytes that most messages and blocks have.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace vmpi {

/// Copies from `Width` to twice as many bytes, as two moves that may overlap.
template <int Width>
[[gnu::always_inline]] inline void copy_both_ends(std::byte* to, const std::byte* from,
                                                  std::int64_t bytes) {
  std::array<std::byte, Width> head;
  std::array<std::byte, Width> tail;
  std::memcpy(head.data(), from, Width);
  std::memcpy(tail.data(), from + bytes - Width, Width);
  std::memcpy(to, head.data(), Width);
  std::memcpy(to + bytes - Width, tail.data(), Width);
}

/// The pointers may be equal, and null if `bytes` is zero.
[[gnu::always_inline]] inline void copy_bytes(std::byte* to, const std::byte* from,
                                              std::int64_t bytes) {
  if (bytes <= 16) {
    if (bytes >= 8) {
      copy_both_ends<8>(to, from, bytes);
    } else if (bytes >= 4) {
      copy_both_ends<4>(to, from, bytes);
    } else if (bytes >= 2) {
      copy_both_ends<2>(to, from, bytes);
    } else if (bytes == 1) {
      *to = *from;
    }
  } else if (bytes <= 32) {
    copy_both_ends<16>(to, from, bytes);
  } else {
    std::memmove(to, from, bytes);
  }
}

}  // namespace vmpi

#include "datatypes/masked_copies.hpp"

#if defined(__x86_64__)
#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>

#define VMPI_BYTE_MASKS gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi2")

namespace vmpi::masked {
namespace {

/// A window is the bytes that one vector covers, and a mask has a bit for each of them.
constexpr std::int64_t window = 64;
using Mask = std::uint64_t;

const bool available = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi") &&
         __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("bmi2");
}();

constexpr auto byte_indices = [] {
  std::array<std::uint8_t, window> indices{};
  for (std::uint8_t i = 0; i < window; ++i) indices[i] = i;
  return indices;
}();

/// `length` is at least 1.
Mask mask_of(std::int64_t offset, std::int64_t length) {
  return ~Mask{0} >> (window - length) << offset;
}

Mask strip_mask(std::int64_t stride, std::int64_t count, std::int64_t size) {
  Mask mask = 0;
  for (std::int64_t i = 0; i < count; ++i) mask |= mask_of(i * stride, size);
  return mask;
}

/// Zero unless the fields lie in ascending order within one window.
Mask row_mask(const std::int64_t* offsets, const Sequence& fields) {
  Mask mask = 0;
  std::int64_t end = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (offsets[i] < end) return 0;
    end = offsets[i] + fields.length(i);
    if (end > window) return 0;
    mask |= mask_of(offsets[i], fields.length(i));
  }
  return mask;
}

/// Moves the bytes that `from_mask` selects in each window to those that `to_mask` selects.
[[VMPI_BYTE_MASKS]] void copy_windows(Strip to, Mask to_mask, Strip from, Mask from_mask,
                                      std::int64_t count) {
  const __m512i sources = _mm512_maskz_compress_epi8(from_mask, _mm512_loadu_si512(&byte_indices));
  const __m512i permutation = _mm512_maskz_expand_epi8(to_mask, sources);
#pragma GCC unroll 2
  for (std::int64_t i = 0; i < count; ++i) {
    const __m512i data = _mm512_maskz_loadu_epi8(from_mask, pointer_to(from[i]));
    _mm512_mask_storeu_epi8(pointer_to(to[i]), to_mask,
                            _mm512_maskz_permutexvar_epi8(to_mask, permutation, data));
  }
}

/// No branch depends on a short run's length, so irregular lengths cost no mispredictions.
[[VMPI_BYTE_MASKS]] void copy_each_run(Scattered to, Scattered from, const std::int64_t* starts,
                                       std::size_t first, std::size_t last) {
  for (std::size_t i = first; i < last; ++i) {
    const std::int64_t length = starts[i + 1] - starts[i];
    if (length > window) [[unlikely]] {
      std::memmove(pointer_to(to[i]), pointer_to(from[i]), length);
      continue;
    }
    const Mask mask = _bzhi_u64(~Mask{0}, length);
    _mm512_mask_storeu_epi8(pointer_to(to[i]), mask,
                            _mm512_maskz_loadu_epi8(mask, pointer_to(from[i])));
  }
}

}  // namespace

std::int64_t copy_strip(Strip to, Strip from, std::int64_t count, std::int64_t size) {
  // With fewer blocks to a window, plain moves are as fast.
  constexpr std::int64_t least_blocks = 3;
  const std::int64_t stride = std::max(to.stride, from.stride);
  if (!available || std::min(to.stride, from.stride) < size ||
      stride > (window - size) / (least_blocks - 1)) {
    return 0;
  }
  const std::int64_t blocks = (window - size) / stride + 1;
  const std::int64_t windows = count / blocks;
  copy_windows({to.first, blocks * to.stride}, strip_mask(to.stride, blocks, size),
               {from.first, blocks * from.stride}, strip_mask(from.stride, blocks, size), windows);
  return windows * blocks;
}

bool copy_rows(const Rows& to, const Rows& from, const Sequence& fields, std::int64_t count) {
  if (!available) return false;
  const Mask to_mask = row_mask(to.offsets, fields);
  const Mask from_mask = row_mask(from.offsets, fields);
  if (to_mask == 0 || from_mask == 0) return false;
  copy_windows(to.origins, to_mask, from.origins, from_mask, count);
  return true;
}

bool copy_runs(Scattered to, Scattered from, const Sequence& sequence, std::size_t first,
               std::size_t last) {
  if (available) copy_each_run(to, from, sequence.starts.data(), first, last);
  return available;
}

}  // namespace vmpi::masked

#else

namespace vmpi::masked {

std::int64_t copy_strip(Strip, Strip, std::int64_t, std::int64_t) { return 0; }
bool copy_rows(const Rows&, const Rows&, const Sequence&, std::int64_t) { return false; }
bool copy_runs(Scattered, Scattered, const Sequence&, std::size_t, std::size_t) { return false; }

}  // namespace vmpi::masked

#endif

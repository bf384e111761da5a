#include "datatypes/blocks.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "datatypes/masked_copies.hpp"

namespace vmpi {
namespace {

/// Below these counts, preparing a cleverer loop costs more than it saves.
constexpr std::int64_t least_masked_blocks = 96;
constexpr std::size_t least_masked_runs = 8;
constexpr std::int64_t least_rows = 8;

/// A tile of an array of structs stays in the first-level cache while each field is copied.
constexpr std::int64_t tile_bytes = 4096;

template <int Size>
struct ExactCopier {
  void operator()(Address to, Address from) const {
    std::memcpy(pointer_to(to), pointer_to(from), Size);
  }
};

template <int Width>
struct BothEndsCopier {
  std::int64_t size;
  void operator()(Address to, Address from) const {
    copy_both_ends<Width>(pointer_to(to), pointer_to(from), size);
  }
};

struct LongCopier {
  std::int64_t size;
  void operator()(Address to, Address from) const {
    std::memmove(pointer_to(to), pointer_to(from), size);
  }
};

/// Calls `loop` with a function that copies a block of `size` bytes, so that the choice of
/// instructions is made outside the loop.
template <typename Loop>
void with_copier(std::int64_t size, Loop loop) {
  if (size == 8) return loop(ExactCopier<8>{});
  if (size == 4) return loop(ExactCopier<4>{});
  if (size == 16) return loop(ExactCopier<16>{});
  if (size == 1) return loop(ExactCopier<1>{});
  if (size == 2) return loop(ExactCopier<2>{});
  if (size < 4) return loop(BothEndsCopier<2>{size});
  if (size < 8) return loop(BothEndsCopier<4>{size});
  if (size < 16) return loop(BothEndsCopier<8>{size});
  if (size <= 32) return loop(BothEndsCopier<16>{size});
  if (size <= 64) return loop(BothEndsCopier<32>{size});
  return loop(LongCopier{size});
}

template <typename To, typename From>
void copy_blocks(To to, From from, std::int64_t first, std::int64_t last, std::int64_t size) {
  with_copier(size, [=](auto copy_block) {
#pragma GCC unroll 4
    for (std::int64_t i = first; i < last; ++i) copy_block(to[i], from[i]);
  });
}

/// Copies field by field, since each field is a strip of equal blocks.
void copy_columns(const Rows& to, const Rows& from, const Sequence& fields, std::int64_t count) {
  const std::int64_t pitch =
      std::max({std::abs(to.origins.stride), std::abs(from.origins.stride), fields.starts.back()});
  const std::int64_t tile_rows = std::max(tile_bytes / pitch, least_rows);
  for (std::int64_t row = 0; row < count; row += tile_rows) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      copy_blocks(Strip{to[0][i], to.origins.stride}, Strip{from[0][i], from.origins.stride}, row,
                  std::min(row + tile_rows, count), fields.length(i));
    }
  }
}

}  // namespace

void copy_rows(const Rows& to, const Rows& from, const Sequence& fields, std::int64_t count) {
  if (count < least_rows || fields.starts.back() > tile_bytes / least_rows) {
    for (std::int64_t i = 0; i < count; ++i) copy_runs(to[i], from[i], fields, 0, fields.size());
  } else if (!masked::copy_rows(to, from, fields, count)) {
    copy_columns(to, from, fields, count);
  }
}

void copy_strip(Strip to, Strip from, std::int64_t count, std::int64_t size) {
  const std::int64_t done =
      count < least_masked_blocks ? 0 : masked::copy_strip(to, from, count, size);
  copy_blocks(to, from, done, count, size);
}

void copy_grid(Grid to, Grid from, std::int64_t strips, std::int64_t count, std::int64_t size) {
  if (count >= least_masked_blocks) {
    for (std::int64_t i = 0; i < strips; ++i) copy_strip(to[i], from[i], count, size);
    return;
  }
  with_copier(size, [=](auto copy_block) {
    for (std::int64_t i = 0; i < strips; ++i) {
#pragma GCC unroll 4
      for (std::int64_t k = 0; k < count; ++k) copy_block(to[i][k], from[i][k]);
    }
  });
}

void copy_runs(Scattered to, Scattered from, const Sequence& sequence, std::size_t first,
               std::size_t last) {
  const std::int64_t* starts = sequence.starts.data();
  if (const std::int64_t size = sequence.common_length; size != 0) {
    // A packed side's addresses are cheaper to compute than to load.
    const auto begin = static_cast<std::int64_t>(first);
    const auto end = static_cast<std::int64_t>(last);
    if (to.offsets == starts) return copy_blocks(Strip{to.origin, size}, from, begin, end, size);
    if (from.offsets == starts) return copy_blocks(to, Strip{from.origin, size}, begin, end, size);
    return copy_blocks(to, from, begin, end, size);
  }
  if (last - first >= least_masked_runs && masked::copy_runs(to, from, sequence, first, last))
    return;
  for (std::size_t i = first; i < last; ++i) {
    copy_bytes(pointer_to(to[i]), pointer_to(from[i]), starts[i + 1] - starts[i]);
  }
}

}  // namespace vmpi

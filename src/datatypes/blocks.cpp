#include "datatypes/blocks.hpp"

#include <cstring>

namespace vmpi {
namespace {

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

}  // namespace

void copy_strip(Strip to, Strip from, std::int64_t count, std::int64_t size) {
  with_copier(size, [=](auto copy_block) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      copy_block(to.first + i * to.stride, from.first + i * from.stride);
    }
  });
}

void copy_runs(Scattered to, Scattered from, const Sequence& sequence, std::size_t first,
               std::size_t last) {
  if (sequence.common_length != 0) {
    return with_copier(sequence.common_length, [=](auto copy_block) {
#pragma GCC unroll 4
      for (std::size_t i = first; i < last; ++i) copy_block(to[i], from[i]);
    });
  }
  const std::int64_t* starts = sequence.starts.data();
  for (std::size_t i = first; i < last; ++i) {
    copy_bytes(pointer_to(to[i]), pointer_to(from[i]), starts[i + 1] - starts[i]);
  }
}

}  // namespace vmpi

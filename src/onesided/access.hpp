#pragma once

#include <cstdint>

#include "datatypes/buffer.hpp"
#include "onesided/update.hpp"

namespace vmpi::onesided {

/// Bytes [begin, end) from the base of a member's memory, which for a dynamic window is MPI_BOTTOM.
struct Span {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// One put, get or accumulate of at least a byte. Its buffers are cut to the data that moves.
struct Access {
  enum class Kind : std::uint16_t { put, get, update };

  Kind kind = Kind::put;
  int target = 0;
  Buffer place{};   ///< at the target, as if its memory began at address zero
  Span span{};      ///< from the lowest byte of `place` to the highest
  Buffer source{};  ///< what is put, or the operand; may be empty
  Buffer result{};  ///< empty unless it fetches
  Update update{};
};

}  // namespace vmpi::onesided

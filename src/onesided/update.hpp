// What the accumulate calls do to a target's elements, fetching or not.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>

#include "datatypes/buffer.hpp"
#include "datatypes/reduction.hpp"

namespace vmpi::onesided {

struct Update {
  enum class Kind : std::uint8_t { read, replace, compare_and_swap, add_integers, combine };

  /// Nothing unless `op` is defined on the predefined datatype `element`. MPI_OP_NULL stands for
  /// compare-and-swap, whose operand is the new value followed by the expected one.
  static std::optional<Update> of(MPI_Op op, const Datatype& element) {
    const Representation form = element.representation();
    if (op == MPI_NO_OP) return Update{Kind::read, op, &element};
    if (op == MPI_REPLACE) return Update{Kind::replace, op, &element};
    if (op == MPI_OP_NULL) {
      if (form == Representation::opaque || form >= Representation::real16) return std::nullopt;
      return Update{Kind::compare_and_swap, op, &element};
    }
    const Kernel found = find_kernel(op, element);
    if (found == nullptr) return std::nullopt;
    const bool adds = op == MPI_SUM && form < Representation::real16;
    return Update{adds ? Kind::add_integers : Kind::combine, op, &element, found};
  }

  /// The length of the operand for `bytes` bytes at the target.
  [[nodiscard]] std::int64_t operand_bytes(std::int64_t bytes) const {
    return kind == Kind::read ? 0 : kind == Kind::compare_and_swap ? 2 * bytes : bytes;
  }

  /// Whether one atomic instruction, or a loop around one, can do the update.
  [[nodiscard]] bool fits_word(const Buffer& place, const Buffer& operand,
                               const Buffer& result) const {
    return place.bytes == element->size() && (place.bytes == 8 || place.bytes == 4) &&
           (address_of(place.base) & (place.bytes - 1)) == 0 && place.type == nullptr &&
           operand.type == nullptr && result.type == nullptr;
  }

  /// Each changes `place`, and leaves what it held in `result` unless that is empty. Only the
  /// first is atomic, and it needs `fits_word`.
  void apply_to_word(const Buffer& place, const Buffer& operand, const Buffer& result) const;
  void apply(const Buffer& place, const Buffer& operand, const Buffer& result) const;

  Kind kind = Kind::read;
  MPI_Op op = MPI_NO_OP;
  const Datatype* element = nullptr;
  Kernel kernel = nullptr;
};

}  // namespace vmpi::onesided

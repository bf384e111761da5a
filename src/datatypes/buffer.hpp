// Typed memory, and copies between any two layouts. All of it is safe on fast paths.
#pragma once

#include <cstddef>
#include <cstdint>

#include "datatypes/datatype.hpp"

namespace vmpi {

/// `bytes` bytes of data laid out as elements of `type` from `base`. With no type the data is
/// contiguous from `base`. A Buffer does not keep its type alive.
struct Buffer {
  std::byte* base = nullptr;
  std::int64_t bytes = 0;
  const Datatype* type = nullptr;

  /// `count` elements at `address`, which may be MPI_BOTTOM. A dense type is dropped.
  static Buffer of(const void* address, std::int64_t count, const Datatype& type);
  static Buffer contiguous(const void* address, std::int64_t bytes);
};

/// Copies the data at positions [offset, offset + bytes) of `from` to the same positions of `to`.
void copy(const Buffer& from, const Buffer& to, std::int64_t offset, std::int64_t bytes);

/// Copies the data at positions [offset, offset + bytes) to or from contiguous memory.
void pack(const Buffer& from, std::int64_t offset, std::int64_t bytes, std::byte* packed);
void unpack(const std::byte* packed, const Buffer& to, std::int64_t offset, std::int64_t bytes);

}  // namespace vmpi

// Typed memory, and copies between any two layouts. All of it is safe on fast paths.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "datatypes/copy_bytes.hpp"
#include "datatypes/datatype.hpp"

namespace vmpi {

/// Displacements from MPI_BOTTOM are added as integers: a null pointer allows no arithmetic.
using Address = std::intptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

/// `bytes` bytes of data laid out as elements of `type` from `base`. With no type the data is
/// contiguous from `base`. A Buffer does not keep its type alive.
struct Buffer {
  std::byte* base = nullptr;
  std::int64_t bytes = 0;
  const Datatype* type = nullptr;

  /// `count` elements at `address`, which may be MPI_BOTTOM. A dense type is dropped.
  /// Throws an Error if their size overflows.
  static Buffer of(const void* address, std::int64_t count, const Datatype& type) {
    std::int64_t total = 0;
    if (__builtin_mul_overflow(count, type.size(), &total)) refuse(count, type);
    if (!type.dense()) [[unlikely]]
      return {pointer_to(address_of(address)), total, &type};
    return {pointer_to(address_of(address) + type.true_lower_bound()), total};
  }

  static Buffer contiguous(const void* address, std::int64_t bytes) {
    return {pointer_to(address_of(address)), bytes};
  }

 private:
  [[noreturn, gnu::cold]] static void refuse(std::int64_t count, const Datatype& type);
};

/// What the functions below do when there is a type to follow.
void pack_typed(const std::byte* base, const Datatype& type, std::int64_t offset,
                std::int64_t bytes, std::byte* packed);
void unpack_typed(const std::byte* packed, std::byte* base, const Datatype& type,
                  std::int64_t offset, std::int64_t bytes);
void copy_typed(Buffer from, Buffer to, std::int64_t offset, std::int64_t bytes);

/// Contiguous bytes of a buffer, and their position in its data.
struct Run {
  Address address;
  std::int64_t position;
  std::int64_t bytes;
};

/// Where the data at positions [offset, offset + bytes) lies, in order. The buffer has a type.
std::vector<Run> list_runs(const Buffer& data, std::int64_t offset, std::int64_t bytes);

/// Copies the data at positions [offset, offset + bytes) of `from` to the same positions of `to`.
inline void copy(const Buffer& from, const Buffer& to, std::int64_t offset, std::int64_t bytes) {
  if (from.type == nullptr && to.type == nullptr) [[likely]] {
    copy_bytes(to.base + offset, from.base + offset, bytes);
  } else {
    copy_typed(from, to, offset, bytes);
  }
}

/// Copies the data at positions [offset, offset + bytes) to or from contiguous memory.
inline void pack(const Buffer& from, std::int64_t offset, std::int64_t bytes, std::byte* packed) {
  if (from.type == nullptr) [[likely]] {
    copy_bytes(packed, from.base + offset, bytes);
  } else {
    pack_typed(from.base, *from.type, offset, bytes, packed);
  }
}

inline void unpack(const std::byte* packed, const Buffer& to, std::int64_t offset,
                   std::int64_t bytes) {
  if (to.type == nullptr) [[likely]] {
    copy_bytes(to.base + offset, packed, bytes);
  } else {
    unpack_typed(packed, to.base, *to.type, offset, bytes);
  }
}

}  // namespace vmpi

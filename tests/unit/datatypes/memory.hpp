#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "datatypes/buffer.hpp"
#include "datatypes/model.hpp"

namespace vmpi::test {

using Bytes = std::vector<std::byte>;

inline Bytes noise(std::int64_t size, std::uint32_t seed) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) {
    seed = seed * 1664525 + 1013904223;
    byte = static_cast<std::byte>(seed >> 24);
  }
  return bytes;
}

/// Exactly the bytes that some elements of a type span, so that a sanitizer sees any stray access.
class Memory {
 public:
  static constexpr std::int64_t largest = 1 << 20;

  Memory(const Model& model, std::int64_t count, std::uint32_t seed)
      : type_(model.type), count_(count), displacements_(model.byte_displacements(count)) {
    if (displacements_.empty()) return;
    const auto [low, high] = std::ranges::minmax(displacements_);
    low_ = low;
    if (high - low < largest) bytes_ = noise(high - low + 1, seed);
  }

  /// False for a type with no data, or one spread too widely to test quickly.
  [[nodiscard]] bool usable() const { return !bytes_.empty(); }
  [[nodiscard]] std::int64_t size() const { return std::ssize(displacements_); }
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  std::byte* base() { return pointer_to(address_of(bytes_.data()) - low_); }
  Buffer buffer() { return Buffer::of(base(), count_, *type_); }

  /// The byte at a position in the packed data.
  std::byte& operator[](std::int64_t position) { return bytes_[displacements_[position] - low_]; }

  /// Such a type may be sent but not received into.
  [[nodiscard]] bool overlaps() const {
    std::vector<bool> seen(bytes_.size());
    for (const std::int64_t displacement : displacements_) {
      if (seen[displacement - low_]) return true;
      seen[displacement - low_] = true;
    }
    return false;
  }

 private:
  Type type_;
  std::int64_t count_;
  Numbers displacements_;
  std::int64_t low_ = 0;
  Bytes bytes_;
};

}  // namespace vmpi::test

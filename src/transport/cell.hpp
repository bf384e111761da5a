#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "runtime/port.hpp"

namespace vmpi::transport {

/// A small record in the form in which it is written into another process's memory.
///
/// Nothing says in which order the bytes of a write land, or how many at a time. So the top bit of
/// every byte is a mark, which differs from that of the cell's previous use. When all 64 have
/// changed the record is whole, and no part of it can come late. The reader never writes.
class alignas(64) Cell {
 public:
  struct Content {
    alignas(8) std::array<std::byte, Port::max_written> bytes{};
    std::uint64_t size = 0;  ///< as the writer gave it
  };

  Cell() = default;

  /// For the `use`th time, from 0, that its place is written.
  Cell(std::span<const std::byte> record, std::uint64_t use) {
    Content content{.size = record.size()};
    std::memcpy(content.bytes.data(), record.data(), record.size());
    std::memcpy(words_.data(), &content, sizeof content);
    for (int i = 0; i < last; ++i) words_[last] |= (words_[i] & top_bits) >> (i + 1);
    for (std::uint64_t& word : words_) word = (word & ~top_bits) | marks(use);
  }

  /// Nothing until all of that use's write has landed.
  [[nodiscard]] std::optional<Content> read(std::uint64_t use) {
    Words words;
    for (int i = 0; i <= last; ++i) {
      words[i] = std::atomic_ref(words_[i]).load(std::memory_order_acquire);
      if ((words[i] & top_bits) != marks(use)) return std::nullopt;
    }
    for (int i = 0; i < last; ++i)
      words[i] = (words[i] & ~top_bits) | (words[last] << (i + 1) & top_bits);
    Content content;
    std::memcpy(static_cast<void*>(&content), words.data(), sizeof content);
    return content;
  }

 private:
  /// The word that holds the bits which the marks displace from the others.
  static constexpr int last = 7;
  static constexpr std::uint64_t top_bits = 0x8080808080808080U;
  static_assert(sizeof(Content) == last * sizeof(std::uint64_t));

  using Words = std::array<std::uint64_t, last + 1>;

  static std::uint64_t marks(std::uint64_t use) { return use % 2 == 0 ? top_bits : 0; }

  Words words_{};
};

}  // namespace vmpi::transport

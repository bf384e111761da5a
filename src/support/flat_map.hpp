#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace vmpi {

/// A hash table from 64-bit keys to small values, in one array, which an empty map does without.
/// Inserting and erasing move other entries. The key with only its top bit set is reserved.
template <typename Value>
class FlatMap {
 public:
  using Key = std::uint64_t;

  struct Entry {
    Key key = unused;
    Value value{};
  };

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[nodiscard]] Entry* find(Key key) const {
    if (size_ == 0) return nullptr;
    Entry& entry = place_of(key);
    return entry.key == key ? &entry : nullptr;
  }

  Value& operator[](Key key) {
    if (2 * std::size_t{size_} >= capacity()) [[unlikely]]
      grow();
    Entry& entry = place_of(key);
    if (entry.key != key) {
      entry.key = key;
      ++size_;
    }
    return entry.value;
  }

  /// Closes the gap with later entries of the same run, so that no tombstones pile up.
  void erase(Entry& entry) {
    std::size_t gap = &entry - entries_.get();
    for (std::size_t at = (gap + 1) & mask_; entries_[at].key != unused; at = (at + 1) & mask_) {
      if (((at - home_of(entries_[at].key)) & mask_) < ((at - gap) & mask_)) continue;
      entries_[gap] = std::move(entries_[at]);
      gap = at;
    }
    entries_[gap] = Entry();
    --size_;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (std::size_t at = 0; at < capacity(); ++at) {
      if (entries_[at].key != unused) visit(entries_[at].key, entries_[at].value);
    }
  }

 private:
  static constexpr Key unused = Key{1} << 63;

  [[nodiscard]] std::size_t capacity() const { return mask_ == 0 ? 0 : std::size_t{mask_} + 1; }

  /// Fibonacci hashing, which spreads strided keys evenly.
  [[nodiscard]] std::size_t home_of(Key key) const {
    return (((key * 0x9e3779b97f4a7c15U) >> 32) * (std::size_t{mask_} + 1)) >> 32;
  }

  [[nodiscard]] Entry& place_of(Key key) const {
    std::size_t at = home_of(key);
    while (entries_[at].key != key && entries_[at].key != unused) at = (at + 1) & mask_;
    return entries_[at];
  }

  [[gnu::noinline]] void grow() {
    const std::size_t old_capacity = capacity();
    const std::size_t new_capacity = old_capacity == 0 ? 4 : 2 * old_capacity;
    const auto old = std::exchange(entries_, std::make_unique<Entry[]>(new_capacity));
    mask_ = static_cast<std::uint32_t>(new_capacity - 1);
    for (std::size_t at = 0; at < old_capacity; ++at) {
      if (old[at].key != unused) place_of(old[at].key) = std::move(old[at]);
    }
  }

  std::unique_ptr<Entry[]> entries_;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace vmpi

#include "onesided/update.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "collectives/reducer.hpp"

namespace vmpi::onesided {
namespace {

template <typename Word>
Word word_at(const std::byte* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <typename Word>
[[gnu::noinline]] Word fetch_and_combine(Kernel kernel, std::atomic_ref<Word> place, Word operand) {
  [[maybe_unused]] const DefaultFloatingPoint scope;
  Word before = place.load();
  Word after = 0;
  do {
    kernel(&operand, &before, &after, 1);
  } while (!place.compare_exchange_weak(before, after));
  return before;
}

template <typename Word>
Word fetch_and_update(const Update& update, std::atomic_ref<Word> place, const std::byte* operand) {
  using enum Update::Kind;
  if (update.kind == add_integers) return place.fetch_add(word_at<Word>(operand));
  if (update.kind == read) return place.load();
  if (update.kind == replace) return place.exchange(word_at<Word>(operand));
  if (update.kind == combine)
    return fetch_and_combine(update.kernel, place, word_at<Word>(operand));
  Word before = word_at<Word>(operand + sizeof(Word));
  place.compare_exchange_strong(before, word_at<Word>(operand));
  return before;
}

template <typename Word>
void update_word(const Update& update, const Buffer& place, const Buffer& operand,
                 const Buffer& result) {
  const Word before =
      fetch_and_update(update, std::atomic_ref(*reinterpret_cast<Word*>(place.base)), operand.base);
  if (result.bytes != 0) std::memcpy(result.base, &before, sizeof before);
}

/// Gathers both sides into the plain arrays that a kernel expects, a piece at a time.
[[gnu::noinline]] void combine_in_batches(const Update& update, const Buffer& place,
                                          const Buffer& operand) {
  using Batch = std::array<std::byte, 2048>;
  const Datatype& element = *update.element;
  const std::int64_t step = std::int64_t{sizeof(Batch)} / element.extent() * element.size();
  alignas(64) Batch packed;
  alignas(64) Batch left;
  alignas(64) Batch right;
  for (std::int64_t offset = 0; offset < place.bytes; offset += step) {
    const std::int64_t bytes = std::min(step, place.bytes - offset);
    const std::int64_t count = bytes / element.size();
    const auto gather = [&](const Buffer& from, Batch& to) {
      pack(from, offset, bytes, packed.data());
      unpack(packed.data(), Buffer::of(to.data(), count, element), 0, bytes);
    };
    gather(operand, left);
    gather(place, right);
    update.kernel(left.data(), right.data(), right.data(), count);
    pack(Buffer::of(right.data(), count, element), 0, bytes, packed.data());
    unpack(packed.data(), place, offset, bytes);
  }
}

}  // namespace

void Update::apply_to_word(const Buffer& place, const Buffer& operand, const Buffer& result) const {
  if (place.bytes == 8) {
    update_word<std::uint64_t>(*this, place, operand, result);
  } else {
    update_word<std::uint32_t>(*this, place, operand, result);
  }
}

void Update::apply(const Buffer& place, const Buffer& operand, const Buffer& result) const {
  if (result.bytes != 0) copy(place, result, 0, place.bytes);
  if (kind == Kind::read) return;
  if (kind == Kind::compare_and_swap &&
      std::memcmp(place.base, operand.base + place.bytes, place.bytes) != 0) {
    return;
  }
  if (kernel == nullptr) return copy(operand, place, 0, place.bytes);
  [[maybe_unused]] const DefaultFloatingPoint scope;
  if (place.type == nullptr && operand.type == nullptr && element->dense()) {
    kernel(operand.base, place.base, place.base, place.bytes / element->size());
  } else {
    combine_in_batches(*this, place, operand);
  }
}

}  // namespace vmpi::onesided

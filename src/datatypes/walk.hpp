// Visits a range of a layout's data, together with the matching places in another buffer.
//
// Blocks are visited in no particular order, and that bounds the stack. The walk recurses only into
// parts with at most half of the data and loops into any larger one, so its depth is logarithmic in
// the datatype's size however deeply the type is nested.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "datatypes/blocks.hpp"
#include "datatypes/layout.hpp"

namespace vmpi {

/// Data laid out as `pattern` from `at`.
struct Placed {
  Address at;
  const Pattern* pattern;

  [[nodiscard]] std::int64_t stride(const Pattern& /*shape*/) const { return pattern->stride; }
  [[nodiscard]] const std::int64_t* offsets(const Sequence& /*shape*/) const {
    return pattern->inner->displacements.data();
  }
  [[nodiscard]] Placed repetition(const Pattern& shape, std::int64_t i) const {
    return {at + i * stride(shape), pattern};
  }
  [[nodiscard]] Placed member(const Sequence& shape, std::size_t i) const {
    return {at + offsets(shape)[i], &pattern->inner->members[i]};
  }
};

/// The same data with no gaps. It takes its shape from the side that is placed.
struct Packed {
  Address at;

  [[nodiscard]] static std::int64_t stride(const Pattern& shape) { return shape.size; }
  [[nodiscard]] static const std::int64_t* offsets(const Sequence& shape) {
    return shape.starts.data();
  }
  [[nodiscard]] Packed repetition(const Pattern& shape, std::int64_t i) const {
    return {at + i * stride(shape)};
  }
  [[nodiscard]] Packed member(const Sequence& shape, std::size_t i) const {
    return {at + offsets(shape)[i]};
  }
};

/// `Other` is Packed, or Placed with the same shape: it may differ in strides and displacements.
/// The visitor takes one `run`, a `strip` or `grid` of equal blocks, some `runs` of a flat
/// sequence, or whole `rows` of one.
template <typename Visitor, typename Other>
class Walk {
 public:
  explicit Walk(Visitor visitor = {}) : visitor_(visitor) {}

  /// Visits positions [begin, end), which is not empty.
  void range(Placed own, Other other, std::int64_t begin, std::int64_t end) const {
    for (;;) {
      const Pattern& shape = *own.pattern;
      if (begin >= shape.size) {
        const std::int64_t skipped = begin / shape.size;
        own = own.repetition(shape, skipped);
        other = other.repetition(shape, skipped);
        begin -= skipped * shape.size;
        end -= skipped * shape.size;
      }
      if (end > shape.size) return across_repetitions(own, other, begin, end);
      if (shape.inner == nullptr)
        return visitor_.run(own.at + begin, other.at + begin, end - begin);

      const Sequence& sequence = *shape.inner;
      if (sequence.flat()) return runs(own, other, begin, end);
      const std::size_t large = small_members(own, other, begin, end);
      if (large == sequence.size()) return;
      own = own.member(sequence, large);
      other = other.member(sequence, large);
      begin = std::max<std::int64_t>(begin - sequence.starts[large], 0);
      end = std::min(end - sequence.starts[large], sequence.length(large));
    }
  }

 private:
  static std::size_t member_at(const Sequence& sequence, std::int64_t position) {
    const auto& starts = sequence.starts;
    if (position == 0) return 0;
    if (position == starts.back() - 1) return sequence.size() - 1;
    return std::upper_bound(starts.begin(), starts.end(), position) - starts.begin() - 1;
  }

  /// The range starts in the first repetition and ends in a later one.
  void across_repetitions(Placed own, Other other, std::int64_t begin, std::int64_t end) const {
    const Pattern& shape = *own.pattern;
    const std::int64_t first = begin == 0 ? 0 : 1;
    const std::int64_t last = end / shape.size;
    if (begin != 0) range(own, other, begin, shape.size);
    repetitions(own.repetition(shape, first), other.repetition(shape, first), last - first);
    if (end % shape.size != 0) range(own, other, last * shape.size, end);
  }

  void repetitions(Placed own, Other other, std::int64_t count) const {
    const Pattern& shape = *own.pattern;
    if (shape.inner == nullptr) {
      return visitor_.strip({own.at, shape.stride}, {other.at, other.stride(shape)}, count,
                            shape.size);
    }
    const Sequence& sequence = *shape.inner;
    if (sequence.flat()) {
      return visitor_.rows({{own.at, shape.stride}, own.offsets(sequence)},
                           {{other.at, other.stride(shape)}, other.offsets(sequence)}, sequence,
                           count);
    }
    const Pattern& row = sequence.members.front();
    if (sequence.size() == 1 && row.inner == nullptr) {
      return visitor_.grid({{own.at, shape.stride}, row.stride},
                           {{other.at, other.stride(shape)}, other.member(sequence, 0).stride(row)},
                           count, row.count, row.size);
    }
    for (std::int64_t i = 0; i < count; ++i) {
      range(own.repetition(shape, i), other.repetition(shape, i), 0, shape.size);
    }
  }

  /// Visits a range within one repetition of a flat sequence.
  void runs(Placed own, Other other, std::int64_t begin, std::int64_t end) const {
    const Sequence& sequence = *own.pattern->inner;
    const Scattered own_runs{own.at, own.offsets(sequence)};
    const Scattered other_runs{other.at, other.offsets(sequence)};
    const auto part_of = [&](std::size_t i) {
      const std::int64_t skip = std::max<std::int64_t>(begin - sequence.starts[i], 0);
      const std::int64_t stop = std::min(end - sequence.starts[i], sequence.length(i));
      visitor_.run(own_runs[i] + skip, other_runs[i] + skip, stop - skip);
    };
    std::size_t first = member_at(sequence, begin);
    std::size_t last = member_at(sequence, end - 1) + 1;
    if (begin != sequence.starts[first]) part_of(first++);
    if (first != last && end != sequence.starts[last]) part_of(--last);
    visitor_.runs(own_runs, other_runs, sequence, first, last);
  }

  /// Visits a range within one repetition, except for a member that holds more than half of the
  /// repetition's data. Returns that member, or the number of members if the range touches none.
  [[nodiscard]] std::size_t small_members(Placed own, Other other, std::int64_t begin,
                                          std::int64_t end) const {
    const Sequence& sequence = *own.pattern->inner;
    std::size_t large = sequence.size();
    for (std::size_t i = member_at(sequence, begin); sequence.starts[i] < end; ++i) {
      if (sequence.length(i) > own.pattern->size / 2) {
        large = i;
        continue;
      }
      range(own.member(sequence, i), other.member(sequence, i),
            std::max<std::int64_t>(begin - sequence.starts[i], 0),
            std::min(end - sequence.starts[i], sequence.length(i)));
    }
    return large;
  }

  Visitor visitor_;
};

}  // namespace vmpi

// Where a datatype's bytes lie, in the form that copies run on. It forgets the basic types and the
// constructors: adjacent blocks are merged and nested strides flattened.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <vector>

namespace vmpi {

struct Sequence;

/// `count` repetitions, `stride` bytes apart, of `size` bytes of data. Each is laid out as `inner`,
/// or is contiguous if that is null. A pattern's origin is its first byte of data.
struct Pattern {
  std::int64_t count = 1;
  std::int64_t stride = 0;
  std::int64_t size = 0;
  const Sequence* inner = nullptr;

  static Pattern run(std::int64_t bytes) { return {.size = bytes}; }

  [[nodiscard]] bool is_run() const { return count == 1 && inner == nullptr; }
  [[nodiscard]] std::int64_t bytes() const { return count * size; }
  [[nodiscard]] std::int64_t runs_per_repetition() const;
};

/// Members one after another, none of them empty.
struct Sequence {
  /// Of each member, from the first.
  std::vector<std::int64_t> displacements;
  /// Each member's position in the packed data, and then the total.
  std::vector<std::int64_t> starts{0};
  /// Left empty when all are runs, which the two arrays above describe in a third of the memory.
  std::vector<Pattern> members;
  /// The length of every member if they are all equal runs, or else zero.
  std::int64_t common_length = 0;
  std::int64_t runs = 0;

  [[nodiscard]] bool flat() const { return members.empty(); }
  [[nodiscard]] std::size_t size() const { return displacements.size(); }
  [[nodiscard]] std::int64_t length(std::size_t i) const { return starts[i + 1] - starts[i]; }
};

inline std::int64_t Pattern::runs_per_repetition() const {
  return inner == nullptr ? 1 : inner->runs;
}

/// Owns the sequences that one datatype adds to those of the types it is made from.
using SequenceStore = std::forward_list<Sequence>;

/// `count` copies of `pattern`, `stride` bytes apart. The caller has ruled out overflow.
Pattern repeat(const Pattern& pattern, std::int64_t count, std::int64_t stride,
               SequenceStore& store);

/// As many copies as a buffer may hold; the result's count means nothing.
Pattern repeat_endlessly(const Pattern& pattern, std::int64_t stride, SequenceStore& store);

/// Joins patterns into one. The caller has ruled out overflow.
class SequenceBuilder {
 public:
  /// `displacement` counts from the first pattern appended. `pattern` is not empty.
  void append(std::int64_t displacement, const Pattern& pattern);
  Pattern finish(SequenceStore& store) &&;

 private:
  void append_run(std::int64_t displacement, std::int64_t length);
  void append_member(std::int64_t displacement, const Pattern& pattern);

  Sequence sequence_;
};

}  // namespace vmpi

#include "datatypes/layout.hpp"

#include <utility>

namespace vmpi {
namespace {

/// A pattern of so few runs is spelled out in its parent, which saves copies a level of loops.
constexpr std::int64_t most_inlined_runs = 4;

/// Whether copies of `pattern` at `stride` just carry on its own repetitions.
bool continues(const Pattern& pattern, std::int64_t stride) {
  std::int64_t span = 0;
  return !__builtin_mul_overflow(pattern.count, pattern.stride, &span) && span == stride;
}

/// The same data as a single repetition.
Pattern enclose(const Pattern& pattern, SequenceStore& store) {
  if (pattern.count == 1) return pattern;
  Sequence& sequence = store.emplace_front();
  sequence.runs = pattern.count * pattern.runs_per_repetition();
  if (pattern.inner == nullptr && pattern.count <= most_inlined_runs) {
    sequence.common_length = pattern.size;
    for (std::int64_t i = 0; i < pattern.count; ++i) {
      sequence.displacements.push_back(i * pattern.stride);
      sequence.starts.push_back((i + 1) * pattern.size);
    }
  } else {
    sequence.displacements.push_back(0);
    sequence.starts.push_back(pattern.bytes());
    sequence.members.push_back(pattern);
  }
  return {.size = pattern.bytes(), .inner = &sequence};
}

std::int64_t common_length(const Sequence& sequence) {
  if (!sequence.flat()) return 0;
  for (std::size_t i = 1; i < sequence.size(); ++i) {
    if (sequence.length(i) != sequence.length(0)) return 0;
  }
  return sequence.length(0);
}

bool evenly_spaced(const std::vector<std::int64_t>& displacements) {
  for (std::size_t i = 2; i < displacements.size(); ++i) {
    if (displacements[i] - displacements[i - 1] != displacements[1]) return false;
  }
  return true;
}

}  // namespace

Pattern repeat(const Pattern& pattern, std::int64_t count, std::int64_t stride,
               SequenceStore& store) {
  if (count == 0 || pattern.size == 0) return {};
  if (count == 1) return pattern;
  if (pattern.is_run() && stride == pattern.size) return Pattern::run(count * pattern.size);
  Pattern result = repeat_endlessly(pattern, stride, store);
  result.count = count * (pattern.bytes() / result.size);
  return result;
}

Pattern repeat_endlessly(const Pattern& pattern, std::int64_t stride, SequenceStore& store) {
  Pattern result = pattern;
  if (pattern.count == 1 || !continues(pattern, stride)) {
    result = enclose(pattern, store);
    result.stride = stride;
  }
  result.count = INT64_MAX;
  return result;
}

void SequenceBuilder::append(std::int64_t displacement, const Pattern& pattern) {
  const Sequence* inner = pattern.inner;
  if (pattern.count * pattern.runs_per_repetition() > most_inlined_runs ||
      (inner != nullptr && !inner->flat())) {
    append_member(displacement, pattern);
    return;
  }
  for (std::int64_t i = 0; i < pattern.count; ++i) {
    const std::int64_t origin = displacement + i * pattern.stride;
    if (inner == nullptr) {
      append_run(origin, pattern.size);
      continue;
    }
    for (std::size_t k = 0; k < inner->size(); ++k) {
      append_run(origin + inner->displacements[k], inner->length(k));
    }
  }
}

void SequenceBuilder::append_run(std::int64_t displacement, std::int64_t length) {
  Sequence& s = sequence_;
  const bool adjoins = s.size() != 0 && (s.flat() || s.members.back().is_run()) &&
                       s.displacements.back() + s.length(s.size() - 1) == displacement;
  if (adjoins) {
    s.starts.back() += length;
    if (!s.flat()) s.members.back().size += length;
  } else {
    append_member(displacement, Pattern::run(length));
  }
}

void SequenceBuilder::append_member(std::int64_t displacement, const Pattern& pattern) {
  Sequence& s = sequence_;
  if (!s.flat() || !pattern.is_run()) {
    while (s.members.size() < s.size()) {
      s.members.push_back(Pattern::run(s.length(s.members.size())));
    }
    s.members.push_back(pattern);
  }
  s.displacements.push_back(displacement);
  s.starts.push_back(s.starts.back() + pattern.bytes());
  s.runs += pattern.count * pattern.runs_per_repetition();
}

Pattern SequenceBuilder::finish(SequenceStore& store) && {
  Sequence& s = sequence_;
  const std::int64_t bytes = s.starts.back();
  if (s.size() <= 1) return s.flat() ? Pattern::run(bytes) : s.members.front();
  s.common_length = common_length(s);
  if (s.common_length != 0 && evenly_spaced(s.displacements)) {
    return {.count = s.runs, .stride = s.displacements[1], .size = s.common_length};
  }
  return {.size = bytes, .inner = &store.emplace_front(std::move(s))};
}

}  // namespace vmpi

// The algebra that every constructor is written in: shift, repeat, resize and concatenate.
// Each step throws an Error rather than overflow.
#pragma once

#include <cstdint>

#include "datatypes/layout.hpp"

namespace vmpi {

struct Bounds {
  std::int64_t lower = 0;
  std::int64_t upper = 0;

  [[nodiscard]] std::int64_t extent() const { return upper - lower; }
};

/// A type map in summary.
struct TypeMap {
  std::int64_t size = 0;
  /// Of the data alone.
  Bounds true_bounds;
  Bounds bounds;
  /// Whether the bounds are the standard's lb_marker and ub_marker. Those are sticky: in any type
  /// made from this one, they override the data.
  bool lower_marked = false;
  bool upper_marked = false;
  std::int64_t alignment = 1;
  std::int64_t basic_elements = 0;
  /// The displacement of the first byte of data, where `pattern` starts.
  std::int64_t origin = 0;
  Pattern pattern;

  static TypeMap basic(std::int64_t size, std::int64_t alignment);

  [[nodiscard]] bool empty() const { return size == 0 && !lower_marked && !upper_marked; }

  [[nodiscard]] TypeMap shifted(std::int64_t displacement) const;
  [[nodiscard]] TypeMap resized(std::int64_t lower_bound, std::int64_t extent) const;
  /// With the extent rounded up to the alignment, as a C struct's is, unless it was set explicitly.
  [[nodiscard]] TypeMap padded() const;
  [[nodiscard]] TypeMap repeated(std::int64_t count, std::int64_t stride,
                                 SequenceStore& store) const;
  [[nodiscard]] TypeMap contiguous(std::int64_t count, SequenceStore& store) const {
    return repeated(count, bounds.extent(), store);
  }
};

class Concatenation {
 public:
  void append(const TypeMap& part);
  TypeMap finish(SequenceStore& store) &&;

 private:
  TypeMap whole_;
  SequenceBuilder builder_;
};

}  // namespace vmpi

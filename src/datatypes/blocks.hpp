// The innermost loops of a copy.
#pragma once

#include <cstddef>
#include <cstdint>

#include "datatypes/buffer.hpp"
#include "datatypes/layout.hpp"

namespace vmpi {

/// Where evenly spaced blocks lie.
struct Strip {
  Address first;
  std::int64_t stride;

  Address operator[](std::int64_t i) const { return first + i * stride; }
};

/// Where evenly spaced strips lie, as in the face of a three-dimensional array.
struct Grid {
  Strip origins;
  std::int64_t stride;

  Strip operator[](std::int64_t i) const { return {origins[i], stride}; }
};

/// Where the runs of a flat sequence lie.
struct Scattered {
  Address origin;
  const std::int64_t* offsets;

  Address operator[](std::size_t i) const { return origin + offsets[i]; }
};

/// Where the fields of an array of structs lie: evenly spaced copies of a flat sequence.
struct Rows {
  Strip origins;
  const std::int64_t* offsets;

  Scattered operator[](std::int64_t i) const { return {origins[i], offsets}; }
};

void copy_rows(const Rows& to, const Rows& from, const Sequence& fields, std::int64_t count);

void copy_strip(Strip to, Strip from, std::int64_t count, std::int64_t size);
void copy_grid(Grid to, Grid from, std::int64_t strips, std::int64_t count, std::int64_t size);

/// Copies runs [first, last) of a flat sequence.
void copy_runs(Scattered to, Scattered from, const Sequence& sequence, std::size_t first,
               std::size_t last);

}  // namespace vmpi

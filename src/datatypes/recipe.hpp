// How a datatype was made. This is all that a datatype means: the rest is computed from it.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "support/counted.hpp"

namespace vmpi {

class Datatype;

/// A constructor's numeric arguments, sorted as MPI_Type_get_contents returns them.
struct Contents {
  std::vector<std::int64_t> integers;
  std::vector<std::int64_t> addresses;
  std::vector<std::int64_t> large_counts;
};

struct Recipe {
  int combiner = MPI_COMBINER_NAMED;
  /// The constructor's numeric arguments in the order of its parameters, arrays spelled out.
  std::vector<std::int64_t> arguments;
  std::vector<Ref<const Datatype>> types;
  /// Whether the constructor was the `_c` form.
  bool large_counts = false;

  [[nodiscard]] Contents contents() const;
};

/// Takes a recipe's arguments in order.
class ArgumentReader {
 public:
  explicit ArgumentReader(const Recipe& recipe) : rest_(recipe.arguments) {}

  std::int64_t next() { return next(1).front(); }
  std::span<const std::int64_t> next(std::int64_t count);

 private:
  std::span<const std::int64_t> rest_;
};

}  // namespace vmpi

#include "datatypes/recipe.hpp"

#include "datatypes/datatype.hpp"
#include "support/check.hpp"

namespace vmpi {
namespace {

struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// The arguments that are not plain integers: MPI_Count in a `_c` form, or else MPI_Aint.
Range wide_arguments(const Recipe& recipe) {
  const std::vector<std::int64_t>& arguments = recipe.arguments;
  const std::int64_t total = std::ssize(arguments);
  if (recipe.large_counts) {
    switch (recipe.combiner) {
      case MPI_COMBINER_SUBARRAY: return {1, 3 * arguments[0]};
      case MPI_COMBINER_DARRAY: return {3, arguments[2]};
      default: return {0, total};
    }
  }
  switch (recipe.combiner) {
    case MPI_COMBINER_HVECTOR: return {2, 1};
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT: return {total - arguments[0], arguments[0]};
    case MPI_COMBINER_RESIZED: return {0, total};
    default: return {};
  }
}

}  // namespace

Contents Recipe::contents() const {
  const Range wide = wide_arguments(*this);
  const auto first = arguments.begin() + wide.first;
  const auto last = first + wide.count;
  Contents result;
  result.integers.assign(arguments.begin(), first);
  result.integers.insert(result.integers.end(), last, arguments.end());
  (large_counts ? result.large_counts : result.addresses).assign(first, last);
  return result;
}

std::span<const std::int64_t> ArgumentReader::next(std::int64_t count) {
  VMPI_CHECK(count >= 0 && count <= std::ssize(rest_));
  const auto taken = rest_.first(count);
  rest_ = rest_.subspan(count);
  return taken;
}

}  // namespace vmpi

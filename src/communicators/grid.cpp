#include "communicators/grid.hpp"

#include <mpi.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace vmpi {
namespace {

int wrap(std::int64_t coordinate, int extent) {
  return static_cast<int>((coordinate % extent + extent) % extent);
}

/// In ascending order, and without 1.
std::vector<int> divisors_of(int number) {
  std::vector<int> divisors;
  for (int low = 1; low <= number / low; ++low) {
    if (number % low != 0) continue;
    if (low > 1) divisors.push_back(low);
    if (number / low > low) divisors.push_back(number / low);
  }
  std::ranges::sort(divisors);
  return divisors;
}

bool power_reaches(int base, std::size_t exponent, int goal) {
  std::int64_t power = 1;
  for (; exponent > 0 && power < goal; --exponent) power *= base;
  return power >= goal;
}

/// Fills `factors` in descending order from `candidates`, if their product can be `number`.
bool factorize(int number, std::span<const int> candidates, std::span<int> factors) {
  if (number == 1) {
    std::ranges::fill(factors, 1);
    return true;
  }
  for (std::size_t i = 0; i < candidates.size() && candidates[i] <= number; ++i) {
    const int factor = candidates[i];
    if (number % factor != 0 || !power_reaches(factor, factors.size(), number)) continue;
    factors.front() = factor;
    if (factorize(number / factor, candidates.first(i + 1), factors.subspan(1))) return true;
  }
  return false;
}

}  // namespace

Grid::Grid(std::vector<Dimension> dimensions, int available) : dimensions_(std::move(dimensions)) {
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    const int extent = dimensions_[i].extent;
    if (extent <= 0) fail(MPI_ERR_DIMS, "dims[{}] is {}, which is not positive", i, extent);
    if (extent > available / size_) {
      fail(MPI_ERR_ARG, "dims[{}] is {}, which makes the grid larger than the {} ranks there are",
           i, extent, available);
    }
    size_ *= extent;
  }
}

std::vector<int> Grid::coordinates(int rank) const {
  std::vector<int> coordinates(dimensions_.size());
  for (std::size_t i = dimensions_.size(); i-- > 0;) {
    coordinates[i] = rank % dimensions_[i].extent;
    rank /= dimensions_[i].extent;
  }
  return coordinates;
}

int Grid::rank_at(std::span<const int> coordinates) const {
  int rank = 0;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    const auto [extent, periodic] = dimensions_[i];
    const int wrapped = wrap(coordinates[i], extent);
    if (!periodic && wrapped != coordinates[i]) {
      fail(MPI_ERR_ARG, "coords[{}] is {}, outside a dimension of {} that is not periodic", i,
           coordinates[i], extent);
    }
    rank = rank * extent + wrapped;
  }
  return rank;
}

int Grid::neighbor(int rank, int dimension, std::int64_t steps) const {
  if (dimension < 0 || dimension >= std::ssize(dimensions_)) {
    fail(MPI_ERR_ARG, "direction is {}, but the grid has {} dimensions", dimension,
         dimensions_.size());
  }
  const auto [extent, periodic] = dimensions_[dimension];
  std::vector<int> place = coordinates(rank);
  const std::int64_t target = place[dimension] + steps;
  place[dimension] = wrap(target, extent);
  return periodic || place[dimension] == target ? rank_at(place) : MPI_PROC_NULL;
}

Grid Grid::slice(std::span<const int> keep) const {
  std::vector<Dimension> kept;
  for (std::size_t i = 0; i < dimensions_.size(); ++i) {
    if (keep[i] != 0) kept.push_back(dimensions_[i]);
  }
  return {std::move(kept), size_};
}

int Grid::slice_corner(int rank, std::span<const int> keep) const {
  std::vector<int> corner = coordinates(rank);
  for (std::size_t i = 0; i < corner.size(); ++i) {
    if (keep[i] != 0) corner[i] = 0;
  }
  return rank_at(corner);
}

std::vector<int> Grid::slice_ranks(int corner, std::span<const int> keep) const {
  std::vector<int> ranks = {corner};
  int stride = 1;
  for (std::size_t i = dimensions_.size(); i-- > 0;) {
    const int extent = dimensions_[i].extent;
    const std::size_t layer = ranks.size();
    if (keep[i] != 0) ranks.resize(layer * extent);
    for (std::size_t at = layer; at < ranks.size(); ++at) ranks[at] = ranks[at - layer] + stride;
    stride *= extent;
  }
  return ranks;
}

void balance_extents(int ranks, std::span<int> extents) {
  if (ranks <= 0) fail(MPI_ERR_ARG, "nnodes is {}, which is not positive", ranks);
  int rest = ranks;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] == 0) continue;
    if (extents[i] < 0 || rest % extents[i] != 0) {
      fail(MPI_ERR_DIMS, "dims[{}] is {}, which fits no grid of {} ranks", i, extents[i], ranks);
    }
    rest /= extents[i];
  }
  std::vector<int> factors(std::ranges::count(extents, 0));
  if (!factorize(rest, divisors_of(rest), factors)) {
    fail(MPI_ERR_DIMS, "dims leaves nothing free, and makes {} ranks, not {}", ranks / rest, ranks);
  }
  auto next = factors.begin();
  for (int& extent : extents) {
    if (extent == 0) extent = *next++;
  }
}

}  // namespace vmpi

// The arithmetic of Cartesian topologies. What is wrong in a caller's arguments goes to fail().
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vmpi {

/// Ranks in row-major order: the last coordinate varies fastest.
class Grid {
 public:
  struct Dimension {
    int extent;
    bool periodic;
  };

  /// The grid may have at most `available` ranks.
  Grid(std::vector<Dimension> dimensions, int available);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] std::vector<int> coordinates(int rank) const;
  [[nodiscard]] int rank_at(std::span<const int> coordinates) const;

  /// The rank `steps` further along a dimension, or MPI_PROC_NULL past an edge.
  [[nodiscard]] int neighbor(int rank, int dimension, std::int64_t steps) const;

  /// The shape of the slices that span the dimensions whose flag is set.
  [[nodiscard]] Grid slice(std::span<const int> keep) const;
  /// The first rank of the slice that holds `rank`, and all the ranks of a slice.
  [[nodiscard]] int slice_corner(int rank, std::span<const int> keep) const;
  [[nodiscard]] std::vector<int> slice_ranks(int corner, std::span<const int> keep) const;

 private:
  std::vector<Dimension> dimensions_;
  int size_ = 1;
};

/// Replaces the zeros in `extents`, largest first, so that the product is `ranks`. The largest of
/// them is as small as can be, then the second largest, and so on.
void balance_extents(int ranks, std::span<int> extents);

}  // namespace vmpi

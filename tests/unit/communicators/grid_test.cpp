#include "communicators/grid.hpp"

#include <doctest/doctest.h>
#include <mpi.h>

#include <climits>
#include <vector>

namespace vmpi {
namespace {

using Ints = std::vector<int>;

Ints balanced(int ranks, Ints extents) {
  balance_extents(ranks, extents);
  return extents;
}

Ints best_of_three(int ranks) {
  for (int a = 1;; ++a) {
    for (int b = 1; b <= a; ++b) {
      if (ranks % (a * b) == 0 && ranks / (a * b) <= b) return {a, b, ranks / (a * b)};
    }
  }
}

TEST_CASE("balanced extents are those that an exhaustive search finds") {
  for (int ranks = 1; ranks <= 400; ++ranks) {
    CHECK(balanced(ranks, {0, 0, 0}) == best_of_three(ranks));
  }
  CHECK(balanced(72, {0, 0}) == Ints{9, 8});
  CHECK(balanced(24, {0, 2, 0}) == Ints{4, 2, 3});
  CHECK(balanced(INT_MAX, {0, 0}) == Ints{INT_MAX, 1});
  CHECK(balanced(1 << 30, Ints(30)) == Ints(30, 2));
  CHECK(balanced(1, {}).empty());
}

TEST_CASE("extents that cannot be completed are refused") {
  CHECK_THROWS_WITH(balanced(7, {0, 3}), "dims[1] is 3, which fits no grid of 7 ranks");
  CHECK_THROWS_WITH(balanced(6, {-2, 0}), "dims[0] is -2, which fits no grid of 6 ranks");
  CHECK_THROWS_WITH(balanced(8, {2, 2}), "dims leaves nothing free, and makes 4 ranks, not 8");
  CHECK_THROWS_WITH(balanced(0, {0}), "nnodes is 0, which is not positive");
}

TEST_CASE("coordinates and ranks are inverses, and only periodic dimensions wrap") {
  const Grid grid({{2, false}, {3, true}, {4, false}}, 24);
  for (int rank = 0; rank < 24; ++rank) CHECK(grid.rank_at(grid.coordinates(rank)) == rank);
  CHECK(grid.coordinates(13) == Ints{1, 0, 1});
  CHECK(grid.rank_at(Ints{1, -3, 1}) == 13);
  CHECK_THROWS(static_cast<void>(grid.rank_at(Ints{2, 0, 0})));
  CHECK(grid.neighbor(13, 1, -1) == 21);
  CHECK(grid.neighbor(13, 1, INT_MAX) == 17);
  CHECK(grid.neighbor(13, 0, 1) == MPI_PROC_NULL);
}

TEST_CASE("a slice holds the ranks that agree in the dropped dimensions") {
  const Grid grid({{2, false}, {3, true}, {4, false}}, 24);
  const Ints keep = {1, 0, 1};
  CHECK(grid.slice(keep).size() == 8);
  CHECK(grid.slice_corner(19, keep) == 4);
  CHECK(grid.slice_ranks(4, keep) == Ints{4, 5, 6, 7, 16, 17, 18, 19});
  CHECK(grid.slice(Ints{0, 0, 0}).size() == 1);
}

TEST_CASE("a grid too large is refused, even if its size overflows") {
  CHECK_THROWS(Grid({{2, false}, {3, false}}, 5));
  CHECK_THROWS(Grid({{65536, false}, {65536, false}}, INT_MAX));
}

}  // namespace
}  // namespace vmpi

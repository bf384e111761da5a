#include "communicators/group_algebra.hpp"

#include <doctest/doctest.h>

#include <climits>
#include <vector>

namespace vmpi {
namespace {

using Ints = std::vector<int>;

Ints members(const Group& group) {
  Ints result(group.size());
  for (int rank = 0; rank < group.size(); ++rank) result[rank] = group.world_rank(rank);
  return result;
}

Ints range(int first, int last, int stride) {
  const int ranges[][3] = {{first, last, stride}};
  return ranks_in_ranges(Group(0, 1, 8), ranges);
}

TEST_CASE("set operations keep the order of the first group, then the second") {
  const Group first(Ints{7, 2, 9, 4});
  const Group second(Ints{4, 8, 7, 1});
  CHECK(members(union_of(first, second)) == Ints{7, 2, 9, 4, 8, 1});
  CHECK(members(intersection_of(first, second)) == Ints{7, 4});
  CHECK(members(difference_of(first, second)) == Ints{2, 9});
  CHECK(difference_of(first, first).size() == 0);
  CHECK(same_members(first, Group(Ints{2, 4, 7, 9})));
  CHECK_FALSE(same_members(first, second));
  CHECK_FALSE(same_members(Group(Ints{7, 2}), first));
}

TEST_CASE("inclusion and exclusion take distinct ranks in the group, not the world") {
  const Group group(10, 10, 4);
  CHECK(members(including(group, Ints{3, 0})) == Ints{40, 10});
  CHECK(members(excluding(group, Ints{3, 0})) == Ints{20, 30});
  CHECK_THROWS_WITH(including(group, Ints{1, 1}), "the rank 1 is named twice");
  CHECK_THROWS_WITH(excluding(group, Ints{4}), "there is no rank 4 among 4");
}

TEST_CASE("a range stops at or before its last rank") {
  CHECK(range(1, 8, 3) == Ints{1, 4, 7});
  CHECK(range(6, 1, -2) == Ints{6, 4, 2});
  CHECK(range(5, INT_MAX, INT_MAX) == Ints{5});
  CHECK_THROWS_WITH(range(0, INT_MAX, 1), "there is no rank 8 among 8");
  CHECK_THROWS_WITH(range(3, 1, 1), "a stride of 1 does not lead from 3 to 1");
  CHECK_THROWS_WITH(range(1, 1, 0), "a stride of 0 does not lead from 1 to 1");
}

}  // namespace
}  // namespace vmpi

#include "communicators/group.hpp"

#include <doctest/doctest.h>
#include <mpi.h>

#include <algorithm>

namespace vmpi {
namespace {

TEST_CASE("a group maps ranks both ways, as a list or a progression") {
  for (const std::vector<int>& members :
       std::vector<std::vector<int>>{{}, {5}, {0, 1, 2}, {9, 6, 3}, {2, 4, 8, 1}}) {
    const Group group(members);
    REQUIRE(group.size() == members.size());
    for (int world_rank = 0; world_rank < 13; ++world_rank) {
      const auto found = std::ranges::find(members, world_rank);
      const int member = group.rank_of(world_rank);
      CHECK(member == (found == members.end() ? MPI_UNDEFINED : found - members.begin()));
      if (member != MPI_UNDEFINED) CHECK(group.world_rank(member) == world_rank);
    }
  }
}

TEST_CASE("groups are equal when their members are, however they were made") {
  CHECK(Group(std::vector{1, 3, 5}) == Group(1, 2, 3));
  CHECK(Group(4, 7, 1) == Group(4, 1, 1));
  CHECK_FALSE(Group(std::vector{5, 3, 1}) == Group(1, 2, 3));
}

}  // namespace
}  // namespace vmpi

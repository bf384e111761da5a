#include "communicators/group_algebra.hpp"

#include <mpi.h>

#include <cstdint>
#include <utility>

#include "support/error.hpp"

namespace vmpi {
namespace {

/// The world ranks of the members for whose rank in the group `wanted` holds.
template <typename Predicate>
std::vector<int> members_if(const Group& group, Predicate wanted) {
  std::vector<int> members;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (wanted(rank)) members.push_back(group.world_rank(rank));
  }
  return members;
}

std::vector<int> members_by_presence(const Group& group, const Group& other, bool present) {
  return members_if(group, [&](int rank) {
    return (other.rank_of(group.world_rank(rank)) != MPI_UNDEFINED) == present;
  });
}

std::vector<bool> mark(const Group& group, std::span<const int> ranks) {
  std::vector<bool> marked(group.size());
  for (const int rank : ranks) {
    check_rank(rank, group.size());
    if (marked[rank]) fail(MPI_ERR_RANK, "the rank {} is named twice", rank);
    marked[rank] = true;
  }
  return marked;
}

}  // namespace

Group union_of(const Group& first, const Group& second) {
  std::vector<int> members = members_if(first, [](int /*rank*/) { return true; });
  for (const int extra : members_by_presence(second, first, false)) members.push_back(extra);
  return Group(std::move(members));
}

Group intersection_of(const Group& first, const Group& second) {
  return Group(members_by_presence(first, second, true));
}

Group difference_of(const Group& first, const Group& second) {
  return Group(members_by_presence(first, second, false));
}

bool same_members(const Group& first, const Group& second) {
  return first.size() == second.size() && members_by_presence(first, second, false).empty();
}

Group including(const Group& group, std::span<const int> ranks) {
  mark(group, ranks);
  std::vector<int> members(ranks.begin(), ranks.end());
  for (int& member : members) member = group.world_rank(member);
  return Group(std::move(members));
}

Group excluding(const Group& group, std::span<const int> ranks) {
  const std::vector<bool> excluded = mark(group, ranks);
  return Group(members_if(group, [&](int rank) { return !excluded[rank]; }));
}

std::vector<int> ranks_in_ranges(const Group& group, std::span<const int[3]> ranges) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : ranges) {
    if (stride == 0 || (stride > 0 ? first > last : first < last)) {
      fail(MPI_ERR_ARG, "a stride of {} does not lead from {} to {}", stride, first, last);
    }
    for (std::int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
      check_rank(static_cast<int>(rank), group.size());
      ranks.push_back(static_cast<int>(rank));
    }
  }
  return ranks;
}

void check_rank(int rank, int size) {
  if (rank < 0 || rank >= size) fail(MPI_ERR_RANK, "there is no rank {} among {}", rank, size);
}

}  // namespace vmpi

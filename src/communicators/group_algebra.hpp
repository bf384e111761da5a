// New groups from old, in near-linear time. What is wrong in a caller's ranks goes to fail().
#pragma once

#include <span>
#include <vector>

#include "communicators/group.hpp"

namespace vmpi {

/// Members come in the order of `first`, and then in that of `second`.
Group union_of(const Group& first, const Group& second);
Group intersection_of(const Group& first, const Group& second);
Group difference_of(const Group& first, const Group& second);

/// In any order.
bool same_members(const Group& first, const Group& second);

/// `ranks` are ranks in `group`, and must be distinct.
Group including(const Group& group, std::span<const int> ranks);
Group excluding(const Group& group, std::span<const int> ranks);

/// The ranks in `group` that triplets of first, last and stride stand for.
std::vector<int> ranks_in_ranges(const Group& group, std::span<const int[3]> ranges);

/// Fails unless `rank` is a rank in a group of `size`.
void check_rank(int rank, int size);

}  // namespace vmpi

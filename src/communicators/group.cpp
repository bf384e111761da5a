#include "communicators/group.hpp"

#include <mpi.h>

#include <algorithm>
#include <numeric>

namespace vmpi {

Group::Group(std::vector<int> members) : size_(static_cast<int>(members.size())) {
  if (size_ > 0) first_ = members[0];
  if (size_ > 1) stride_ = members[1] - members[0];
  const auto breaks_step = [&](int left, int right) { return right - left != stride_; };
  if (std::ranges::adjacent_find(members, breaks_step) == members.end()) return;

  listed_ = std::move(members);
  by_world_rank_.resize(size_);
  std::iota(by_world_rank_.begin(), by_world_rank_.end(), 0);
  std::ranges::sort(by_world_rank_, {}, [&](int member) { return listed_[member]; });
}

int Group::rank_of(int world_rank) const {
  int member = 0;
  if (listed_.empty()) {
    member = (world_rank - first_) / stride_;
  } else {
    const auto found = std::ranges::lower_bound(by_world_rank_, world_rank, {},
                                                [&](int index) { return listed_[index]; });
    member = found != by_world_rank_.end() ? *found : -1;
  }
  const bool is_member = member >= 0 && member < size_ && this->world_rank(member) == world_rank;
  return is_member ? member : MPI_UNDEFINED;
}

bool Group::operator==(const Group& other) const {
  if (size_ != other.size_ || listed_ != other.listed_) return false;
  return size_ == 0 || (first_ == other.first_ && (size_ == 1 || stride_ == other.stride_));
}

}  // namespace vmpi

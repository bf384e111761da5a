#include "communicators/clusters.hpp"

#include <algorithm>
#include <bit>

#include "runtime/scheduler.hpp"
#include "support/flat_map.hpp"

namespace vmpi {

Clusters::Clusters(const Scheduler& scheduler, const Group& group) : local_size_(group.size()) {
  if (scheduler.process_count() == 1) return;
  firsts_.clear();
  FlatMap<int> cluster_of_process;
  for (int member = 0; member < group.size(); ++member) {
    const int process = scheduler.place_of(group.world_rank(member)).process;
    if (cluster_of_process.find(process) == nullptr) {
      cluster_of_process[process] = count();
      firsts_.push_back(member);
      members_.emplace_back();
    }
    const int cluster = cluster_of_process[process];
    cluster_of_.push_back(cluster);
    members_[cluster].push_back(member);
    contiguous_ = contiguous_ && cluster == count() - 1;
  }
  if (count() == 1) return;
  local_size_ = static_cast<int>(members_[cluster_of_process[scheduler.process()]].size());
  const std::size_t width = members_.front().size();
  aligned_ = std::has_single_bit(width);
  for (int member = 0; member < group.size(); ++member) {
    aligned_ = aligned_ && static_cast<std::size_t>(cluster_of_[member]) == member / width;
  }
}

int Clusters::place_of(int member) const {
  if (count() == 1) return member;
  const std::span cluster = members(of(member));
  return static_cast<int>(std::ranges::lower_bound(cluster, member) - cluster.begin());
}

}  // namespace vmpi

#include "communicators/clusters.hpp"

#include <bit>

#include "runtime/scheduler.hpp"
#include "support/flat_map.hpp"

namespace vmpi {

Clusters::Clusters(const Scheduler& scheduler, const Group& group) {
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
  const std::size_t width = members_.front().size();
  aligned_ = std::has_single_bit(width);
  for (int member = 0; member < group.size(); ++member) {
    aligned_ = aligned_ && static_cast<std::size_t>(cluster_of_[member]) == member / width;
  }
}

}  // namespace vmpi

#include "onesided/regions.hpp"

#include <mutex>
#include <utility>

namespace vmpi::onesided {
namespace {

std::vector<int> members_here(const Scheduler& scheduler, const Group& group) {
  std::vector<int> members;
  for (int member = 0; member < group.size(); ++member) {
    if (scheduler.rank(group.world_rank(member)) != nullptr) members.push_back(member);
  }
  return members;
}

}  // namespace

Regions::Regions(const Scheduler& scheduler, const Group& group, bool dynamic)
    : dynamic_(dynamic),
      regions_(group.size()),
      members_(members_here(scheduler, group)),
      locks_(static_cast<int>(members_.size()), scheduler.worker_count()),
      array_updates_(members_.size()),
      attachments_(dynamic ? members_.size() : 0),
      word_updates_(scheduler.worker_count()) {
  for (int slot = 0; slot < std::ssize(members_); ++slot) regions_[members_[slot]].slot = slot;
}

void Regions::learn(std::span<const Shape> shapes) {
  const std::lock_guard guard(learning_);
  if (std::exchange(learnt_, true)) return;
  for (std::size_t member = 0; member < regions_.size(); ++member) {
    if (!regions_[member].in_this_process()) regions_[member].shape = shapes[member];
  }
}

Regions::Exclusion::Exclusion(Regions& regions, const Region& region)
    : running_(regions.array_updates_[region.slot].running) {
  while (running_.exchange(true)) {
    while (running_.load(std::memory_order_relaxed)) relax();
  }
  for (const WordUpdate& worker : regions.word_updates_) {
    while (worker.slot.load() == region.slot) relax();
  }
}

}  // namespace vmpi::onesided

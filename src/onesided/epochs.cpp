#include "onesided/epochs.hpp"

#include <mpi.h>

#include <utility>

#include "support/error.hpp"
#include "support/thread_pointer.hpp"

namespace vmpi::onesided {

void Epochs::start(std::span<const int> targets, bool awaits_posts) {
  if (started_ || fence_owed_ || !locks_.empty()) refuse_while_open();
  started_ = true;
  fenced_ = false;
  for (const int target : targets) {
    auto* early = early_posts_.find(target);
    const bool due = awaits_posts && early == nullptr;
    targets_[target] = due;
    if (due) ++posts_due_;
    if (awaits_posts && early != nullptr && --early->value == 0) early_posts_.erase(*early);
  }
}

void Epochs::note_post(int target) {
  auto* entry = targets_.find(target);
  if (entry != nullptr && std::exchange(entry->value, false)) {
    --posts_due_;
  } else {
    ++early_posts_[target];
  }
}

int Epochs::missing_post() const {
  int missing = everyone;
  targets_.for_each([&](std::uint64_t target, bool due) {
    if (due) missing = static_cast<int>(target);
  });
  return missing;
}

void Epochs::check_started() const {
  if (!started_) fail(MPI_ERR_RMA_SYNC, "no epoch has been opened by MPI_Win_start");
}

std::vector<int> Epochs::complete() {
  check_started();
  std::vector<int> targets;
  targets_.for_each([&](std::uint64_t target, bool /*due*/) { targets.push_back(target); });
  targets_ = {};
  started_ = false;
  return targets;
}

void Epochs::post(int origins) {
  if (posted_) fail(MPI_ERR_RMA_SYNC, "the epoch of an earlier MPI_Win_post is still open");
  if (fence_owed_) refuse_while_open();
  posted_ = true;
  completes_due_ += origins;
}

bool Epochs::try_end_exposure() {
  if (!posted_) fail(MPI_ERR_RMA_SYNC, "no epoch has been opened by MPI_Win_post");
  posted_ = completes_due_ > 0;
  return !posted_;
}

std::string Epochs::describe_open() const {
  const EngineScope scope;
  std::string text;
  locks_.for_each([&](std::uint64_t key, const Lock& /*lock*/) {
    const auto target = static_cast<int>(key);
    text = target == everyone ? "the epoch of MPI_Win_lock_all"
                              : fmt::format("the epoch of MPI_Win_lock on rank {}", target);
  });
  if (!text.empty()) return text;
  if (started_) return "the epoch of MPI_Win_start";
  if (fence_owed_) return "an epoch of MPI_Win_fence with operations in it";
  return posted_ ? "the epoch of MPI_Win_post" : "";
}

void Epochs::refuse_access(int target) const {
  if (started_) fail(MPI_ERR_RMA_SYNC, "rank {} is not in the group of MPI_Win_start", target);
  if (!locks_.empty()) refuse_flush(target);
  fail(MPI_ERR_RMA_SYNC, "no epoch is open for access to rank {}", target);
}

void Epochs::refuse_lock(int target) const {
  if (target != everyone && locked(target)) {
    fail(MPI_ERR_RMA_SYNC, "this rank has locked rank {} already", target);
  }
  refuse_while_open();
}

void Epochs::refuse_while_open() const {
  fail(MPI_ERR_RMA_SYNC, "{} is still open", describe_open());
}

void Epochs::refuse_unlock(int target) {
  if (target == everyone) fail(MPI_ERR_RMA_SYNC, "no epoch has been opened by MPI_Win_lock_all");
  fail(MPI_ERR_RMA_SYNC, "no epoch has been opened by MPI_Win_lock on rank {}", target);
}

void Epochs::refuse_flush(int target) {
  if (target == everyone) fail(MPI_ERR_RMA_SYNC, "this rank holds no lock");
  fail(MPI_ERR_RMA_SYNC, "this rank holds no lock on rank {}", target);
}

}  // namespace vmpi::onesided

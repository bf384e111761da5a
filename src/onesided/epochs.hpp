#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/flat_map.hpp"

namespace vmpi::onesided {

/// Which epochs one member has open on a window. A call that is out of order fails with
/// MPI_ERR_RMA_SYNC and changes nothing. There is a record for each target of an epoch, and none
/// for other members.
class Epochs {
 public:
  /// In place of a target: all of them.
  static constexpr int everyone = -1;

  struct Lock {
    bool exclusive = false;
    bool taken = false;  ///< false under MPI_MODE_NOCHECK
    int grants_due = 0;
  };

  /// Checks that the target may be accessed now.
  void admit(int target) {
    if (locks_.empty() && !started_) {
      if (!fenced_) [[unlikely]]
        refuse_access(target);
      fence_owed_ = true;
    } else if (!locked(target) && targets_.find(target) == nullptr) [[unlikely]] {
      refuse_access(target);
    }
  }

  void fence(bool opens_epoch) {
    if (!locks_.empty() || started_ || posted_) [[unlikely]]
      refuse_while_open();
    fenced_ = opens_epoch;
    fence_owed_ = false;
  }

  // Passive target. The target may be `everyone`.

  Lock& lock(int target) {
    if (started_ || fence_owed_ || locked(target) || (target == everyone && !locks_.empty()))
        [[unlikely]] {
      refuse_lock(target);
    }
    fenced_ = false;
    return locks_[target];
  }
  Lock unlock(int target) {
    auto* entry = locks_.find(target);
    if (entry == nullptr) [[unlikely]]
      refuse_unlock(target);
    const Lock held = entry->value;
    locks_.erase(*entry);
    return held;
  }
  [[nodiscard]] Lock* find_lock(int target) const {
    auto* entry = locks_.find(target);
    return entry != nullptr ? &entry->value : nullptr;
  }
  void check_flush(int target) const {
    if (target == everyone ? locks_.empty() : !locked(target)) [[unlikely]]
      refuse_flush(target);
  }

  // Active target, as an origin.

  void start(std::span<const int> targets, bool awaits_posts);
  void note_post(int target);
  /// A target whose post has yet to come, or `everyone` if there is none.
  [[nodiscard]] int missing_post() const;
  [[nodiscard]] bool all_posted() const { return posts_due_ == 0; }
  void check_started() const;
  /// Returns the targets.
  std::vector<int> complete();

  // Active target, as a target.

  void post(int origins);
  void note_complete() { --completes_due_; }
  [[nodiscard]] std::int64_t completes_due() const { return completes_due_; }
  /// Ends the exposure epoch if every origin has completed.
  bool try_end_exposure();

  void check_closed() const {
    if (!locks_.empty() || started_ || posted_ || fence_owed_) refuse_while_open();
  }

  /// Such as "the epoch of MPI_Win_start"; empty if no epoch is open. A fence counts once it has
  /// been used.
  [[nodiscard]] std::string describe_open() const;

 private:
  [[nodiscard]] bool locked(int target) const {
    return locks_.find(target) != nullptr || locks_.find(everyone) != nullptr;
  }

  [[noreturn, gnu::cold]] void refuse_access(int target) const;
  [[noreturn, gnu::cold]] void refuse_lock(int target) const;
  [[noreturn, gnu::cold]] void refuse_while_open() const;
  [[noreturn, gnu::cold]] static void refuse_unlock(int target);
  [[noreturn, gnu::cold]] static void refuse_flush(int target);

  bool fenced_ = false;      // and no epoch of another kind has been opened since
  bool fence_owed_ = false;  // there has been an access since
  bool started_ = false;
  bool posted_ = false;
  FlatMap<Lock> locks_;
  FlatMap<bool> targets_;     // of MPI_Win_start: whether its post is due
  FlatMap<int> early_posts_;  // that came before their MPI_Win_start
  int posts_due_ = 0;
  std::int64_t completes_due_ = 0;
};

}  // namespace vmpi::onesided

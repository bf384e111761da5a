#pragma once

#include <atomic>
#include <list>
#include <vector>

#include "support/spin_lock.hpp"

namespace vmpi::onesided {

/// The locks of MPI_Win_lock on one process's members of a window, which are known here by their
/// slots. Any worker may use them, on behalf of any origin. Waiters are served in order of arrival.
///
/// Each worker has its own row of counts of shared holders, so shared locks pass no cache line
/// between cores (smp/fetch_add). In return, an exclusive lock has to read every row.
class Locks {
 public:
  /// In place of a slot: a shared lock on each.
  static constexpr int all = -1;

  struct Claim {
    int origin = 0;
    int slot = 0;
    int row = 0;  ///< any will do, if it is the same for the release
    bool exclusive = false;
  };

  /// Claims that have waited and now hold their locks, whose origins the caller must tell.
  using Granted = std::vector<Claim>;

  Locks(int slots, int rows);

  /// False if the claim has to wait. It then comes out in `granted` of this call or a later one.
  bool acquire(const Claim& claim, Granted& granted) {
    return claim.slot == all ? acquire_from(0, claim, granted)
                             : acquire(claim.slot, claim, granted);
  }

  void release(const Claim& claim, Granted& granted) {
    if (claim.exclusive || claim.slot == all) [[unlikely]]
      return release_slowly(claim, granted);
    release_shared(claim.slot, claim.row, granted);
  }

  /// Whether it is possible that the claim holds its locks.
  [[nodiscard]] bool may_hold(const Claim& claim);

 private:
  struct alignas(64) Lock {
    std::atomic<bool> closed{false};  // there is a writer or a queue
    SpinLock guard;
    bool writer = false;
    std::list<Claim> queue;
  };

  std::atomic<int>& readers(int slot, int row) { return readers_[row * row_length_ + slot]; }

  // A reader counts itself and then looks; a writer closes and then looks. One sees the other.
  bool acquire(int slot, const Claim& claim, Granted& granted) {
    if (!claim.exclusive) {
      readers(slot, claim.row).fetch_add(1);
      if (!locks_[slot].closed.load()) [[likely]]
        return true;
      release_shared(slot, claim.row, granted);
    }
    return take_or_queue(slot, claim);
  }
  void release_shared(int slot, int row, Granted& granted) {
    readers(slot, row).fetch_sub(1);
    if (locks_[slot].closed.load()) [[unlikely]]
      admit(slot, /*writer_leaves=*/false, granted);
  }

  bool acquire_from(int first_slot, const Claim& claim, Granted& granted);
  void release_slowly(const Claim& claim, Granted& granted);
  bool take_or_queue(int slot, const Claim& claim);
  bool take(int slot, const Claim& claim);
  void admit(int slot, bool writer_leaves, Granted& granted);

  int slots_;
  int rows_;
  std::size_t row_length_;
  std::vector<Lock> locks_;
  std::vector<std::atomic<int>> readers_;
};

}  // namespace vmpi::onesided

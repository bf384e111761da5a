#include "onesided/locks.hpp"

#include <mutex>

namespace vmpi::onesided {
namespace {

/// Keeps rows off each other's cache lines, which are fetched in pairs.
constexpr std::size_t row_padding = 128 / sizeof(int);

}  // namespace

Locks::Locks(int slots, int rows)
    : slots_(slots),
      rows_(rows),
      row_length_(slots + row_padding),
      locks_(slots),
      readers_(rows * row_length_) {}

bool Locks::acquire_from(int first_slot, const Claim& claim, Granted& granted) {
  for (int slot = first_slot; slot < slots_; ++slot) {
    if (!acquire(slot, claim, granted)) return false;
  }
  return true;
}

void Locks::release_slowly(const Claim& claim, Granted& granted) {
  if (claim.exclusive) return admit(claim.slot, /*writer_leaves=*/true, granted);
  for (int slot = 0; slot < slots_; ++slot) release_shared(slot, claim.row, granted);
}

bool Locks::may_hold(const Claim& claim) {
  if (claim.exclusive) {
    const std::lock_guard guard(locks_[claim.slot].guard);
    return locks_[claim.slot].writer;
  }
  if (claim.slot != all) return readers(claim.slot, claim.row).load() > 0;
  for (int slot = 0; slot < slots_; ++slot) {
    if (readers(slot, claim.row).load() <= 0) return false;
  }
  return true;
}

bool Locks::take_or_queue(int slot, const Claim& claim) {
  Lock& lock = locks_[slot];
  const std::lock_guard guard(lock.guard);
  lock.closed.store(true);
  if (!lock.queue.empty() || !take(slot, claim)) {
    lock.queue.push_back(claim);
    return false;
  }
  lock.closed.store(lock.writer, std::memory_order_release);
  return true;
}

/// With the guard held and the lock closed.
bool Locks::take(int slot, const Claim& claim) {
  Lock& lock = locks_[slot];
  if (lock.writer) return false;
  if (!claim.exclusive) {
    readers(slot, claim.row).fetch_add(1);
    return true;
  }
  for (int row = 0; row < rows_; ++row) {
    if (readers(slot, row).load() != 0) return false;
  }
  lock.writer = true;
  return true;
}

void Locks::admit(int slot, bool writer_leaves, Granted& granted) {
  Lock& lock = locks_[slot];
  std::list<Claim> admitted;
  {
    const std::lock_guard guard(lock.guard);
    if (writer_leaves) lock.writer = false;
    while (!lock.queue.empty() && take(slot, lock.queue.front())) {
      admitted.splice(admitted.end(), lock.queue, lock.queue.begin());
    }
    lock.closed.store(lock.writer || !lock.queue.empty(), std::memory_order_release);
  }
  for (const Claim& claim : admitted) {
    if (claim.slot != all || acquire_from(slot + 1, claim, granted)) granted.push_back(claim);
  }
}

}  // namespace vmpi::onesided

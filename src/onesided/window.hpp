#pragma once

#include <span>

#include "communicators/communicator.hpp"
#include "onesided/epochs.hpp"
#include "onesided/origin.hpp"
#include "onesided/regions.hpp"
#include "onesided/target.hpp"

namespace vmpi::onesided {

class Agent;

/// One member's view of a window. Only that rank's worker, `here`, calls it. Nothing in it
/// suspends: whatever the rank may be waiting for ends with Endpoint::notify.
class Window {
 public:
  /// The communicator is the window's own, and keeps `regions` alive.
  Window(Agent& agent, Ref<Communicator> communicator, Regions& regions);
  ~Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  [[nodiscard]] Communicator& communicator() const { return *communicator_; }
  [[nodiscard]] Regions& regions() const { return regions_; }
  [[nodiscard]] Region& own_region() const { return regions_[communicator_->rank()]; }
  [[nodiscard]] Epochs& epochs() { return epochs_; }
  [[nodiscard]] Origin& origin() { return origin_; }

  /// Fails unless the access is within its target's memory, or only another process can tell.
  void check_range(const Region& region, const Access& access) const {
    if (regions_.dynamic() || !regions_.holds(region, access.span)) [[unlikely]]
      check_range_slowly(region, access);
  }

  /// Does an access to a member in this process, from start to end.
  [[gnu::always_inline]] void perform(const Worker& here, const Region& region,
                                      const Access& access) {
    const Buffer place = region.locate(access.place);
    switch (access.kind) {
      case Access::Kind::put: return copy(access.source, place, 0, place.bytes);
      case Access::Kind::get: return copy(place, access.result, 0, place.bytes);
      case Access::Kind::update:
        return regions_.update(here, region, access.update, place, access.source, access.result);
    }
  }

  /// Asks for a lock on a target or on Epochs::everyone, and returns whether it has come already.
  bool lock(Worker& here, int target, bool exclusive, bool takes_lock) {
    Epochs::Lock& lock = epochs_.lock(target);
    lock = {exclusive, takes_lock};
    if (takes_lock) {
      lock.grants_due = claim(here, target, exclusive ? Note::lock_exclusive : Note::lock_shared);
    }
    return lock.grants_due == 0;
  }

  /// The accesses under the lock must be complete. False if the lock had never been taken.
  bool unlock(Worker& here, int target) {
    const Epochs::Lock lock = epochs_.unlock(target);
    if (!lock.taken) return false;
    claim(here, target, lock.exclusive ? Note::unlock_exclusive : Note::unlock_shared);
    return true;
  }

  void post(Worker& here, std::span<const int> origins, bool tells_them);

  /// The epoch's accesses must be complete.
  void complete(Worker& here);

  /// Whether the rank should let others run. Accesses inside a process never wait, so a rank that
  /// spins on a window would otherwise keep its worker from the rank that it is waiting for.
  bool due_to_yield() { return ++synchronizations_ % synchronizations_per_turn == 0; }

  /// Each returns false for a record that no member can have sent.
  bool accept(Worker& here, Place from, const Fragment& fragment);
  bool accept(Worker& here, Place from, const BulkRecord& bulk);
  bool accept(Worker& here, Place from, const ReadyRecord& ready);
  bool accept(Worker& here, Place from, const Reply& reply);
  bool accept(Worker& here, Place from, const NoteRecord& record);

 private:
  static constexpr unsigned synchronizations_per_turn = 32;

  static bool locks(Note note) { return note == Note::lock_shared || note == Note::lock_exclusive; }
  static bool is_exclusive(Note note) {
    return note == Note::lock_exclusive || note == Note::unlock_exclusive;
  }

  /// Locks or unlocks, and returns how many grants are to come.
  int claim(Worker& here, int target, Note note) {
    if (target == Epochs::everyone || !regions_[target].in_this_process()) [[unlikely]]
      return claim_widely(here, target, note);
    const Locks::Claim own{communicator_->rank(), regions_[target].slot, row_, is_exclusive(note)};
    return claim_here(here, own, locks(note)) ? 0 : 1;
  }

  /// Returns false for a lock that has to wait.
  bool claim_here(Worker& here, const Locks::Claim& claim, bool locking) {
    bool done = true;
    if (locking) {
      done = regions_.locks().acquire(claim, granted_);
    } else {
      regions_.locks().release(claim, granted_);
    }
    if (!granted_.empty()) [[unlikely]]
      announce_grants(here);
    return done;
  }

  int claim_widely(Worker& here, int target, Note note);
  /// Goes on with MPI_Win_lock_all until it has to wait, and returns how many processes remain.
  int lock_processes(Worker& here, int remaining);
  bool claim_process(Worker& here, int cluster, Note note);
  bool accept_claim(Worker& here, const NoteRecord& record);
  void announce_grants(Worker& here);
  void check_range_slowly(const Region& region, const Access& access) const;
  [[nodiscard]] bool is_member(int rank) const { return rank >= 0 && rank < communicator_->size(); }
  [[nodiscard]] bool is_remote(int rank) const {
    return is_member(rank) && !regions_[rank].in_this_process();
  }

  Ref<Communicator> communicator_;
  Regions& regions_;
  int row_;  // in the Locks
  unsigned synchronizations_ = 0;
  Locks::Granted granted_;
  Epochs epochs_;
  Agent& agent_;
  Peers peers_;
  Origin origin_;
  Target target_;
};

}  // namespace vmpi::onesided

// Opening and closing epochs. Inside a process accesses are over when their calls return, so most
// of these calls wait only for other members, or for other processes' answers.
#include <atomic>

#include "api/barrier.hpp"
#include "api/windows.hpp"
#include "collectives/collective.hpp"

namespace vmpi::api {
namespace {

using onesided::Epochs;
using onesided::Window;
using Step = Synchronization::Step;

constexpr int everyone = Epochs::everyone;

void check_assertion(int assertion, int allowed) {
  if ((assertion & ~allowed) != 0) [[unlikely]]
    fail(MPI_ERR_ASSERT, "the assertion {} is not one that this call takes", assertion);
}

/// Keeps the rank's later loads, gets included, from passing its earlier stores and puts.
void order_memory() {
#if !defined(__SANITIZE_THREAD__)  // which has no model of fences
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

std::vector<int> members_in(const Call& call, const Window& window, MPI_Group handle) {
  const SharedGroup group = call.group(handle);
  std::vector<int> members(group->size());
  for (int i = 0; i < group->size(); ++i) {
    members[i] = window.communicator().group()->rank_of(group->world_rank(i));
    if (members[i] == MPI_UNDEFINED) {
      fail(MPI_ERR_GROUP, "rank {} of the group is not in the window", i);
    }
  }
  return members;
}

/// Takes the step if it can be taken now.
[[gnu::always_inline]] inline bool advance(const Call& call, WindowEntry& entry, Step step,
                                           int target, Fiber* waiter) {
  Window& window = entry.window;
  onesided::Origin& origin = window.origin();
  if (step == Step::room) return origin.has_room();
  if (step == Step::start) return window.epochs().all_posted();
  if (step == Step::wait) return window.epochs().try_end_exposure();
  if (step == Step::lock) {
    const Epochs::Lock* lock = window.epochs().find_lock(target);
    return lock == nullptr || lock->grants_due == 0;
  }
  const onesided::Origin::Pending pending = origin.pending(target);
  if ((step == Step::flush_local ? pending.using_buffers : pending.incomplete) != 0) return false;
  if (step == Step::fence && !meet(call, entry, waiter)) return false;
  // Giving a lock back orders memory by itself.
  if (step == Step::unlock && !window.unlock(call.here(), target)) order_memory();
  if (step == Step::complete) window.complete(call.here());
  origin.report_refusal();
  return true;
}

[[gnu::always_inline]] inline int synchronize(const Call& call, MPI_Win win, WindowEntry& entry,
                                              Step step, int target = everyone) {
  if (!advance(call, entry, step, target, nullptr)) [[unlikely]]
    return wait_for(call, Synchronization{step, target, win});
  return entry.window.due_to_yield() ? wait_for(call, Yield{}) : MPI_SUCCESS;
}

[[gnu::always_inline]] inline int lock(const Call& call, MPI_Win win, Window& window, int target,
                                       bool exclusive, int assertion) {
  check_assertion(assertion, MPI_MODE_NOCHECK);
  if (window.lock(call.here(), target, exclusive, assertion == 0)) return MPI_SUCCESS;
  return wait_for(call, Synchronization{Step::lock, target, win});
}

int flush(const Call& call, MPI_Win win, Step step, std::optional<int> rank) {
  WindowEntry& entry = window_entry(call, win);
  if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
  if (rank) check_target(entry.window, *rank);
  entry.window.epochs().check_flush(rank.value_or(everyone));
  if (step == Step::flush) order_memory();
  return synchronize(call, win, entry, step, rank.value_or(everyone));
}

}  // namespace

Request& start_barrier(const Call& call, const Window& window) {
  Request& request =
      Collective::make(call.here(), window.communicator(), call.self().callbacks, {}, false);
  start_request(call, request);
  return request;
}

bool meet(const Call& call, WindowEntry& entry, Fiber* waiter) {
  if (entry.collective == nullptr) entry.collective = &start_barrier(call, entry.window);
  if (!await(*entry.collective, waiter)) return false;
  conclude(call, *std::exchange(entry.collective, nullptr), MPI_STATUS_IGNORE);
  return true;
}

bool try_finish(Call& call, const Synchronization& wait, Fiber* waiter) {
  WindowEntry& entry = window_entry(call, wait.win);
  const bool done = blaming(call, entry.window.communicator(),
                            [&] { return advance(call, entry, wait.step, wait.target, waiter); });
  if (!done && waiter != nullptr) call.endpoint().listen(*waiter);
  return done;
}

std::string describe(WindowEntry& entry, const Synchronization& wait) {
  Window& window = entry.window;
  const std::string whom =
      wait.target == everyone ? "every rank" : fmt::format("rank {}", wait.target);
  std::string what;
  if (wait.step == Step::lock) {
    const Epochs::Lock* lock = window.epochs().find_lock(wait.target);
    what = fmt::format(" for {} lock on {}",
                       lock != nullptr && lock->exclusive ? "an exclusive" : "a shared", whom);
  } else if (wait.step == Step::start) {
    what = fmt::format(" for the MPI_Win_post of rank {}", window.epochs().missing_post());
  } else if (wait.step == Step::wait) {
    what = fmt::format(" for {} more MPI_Win_complete", window.epochs().completes_due());
  } else if (const std::int64_t count = window.origin().pending(wait.target).incomplete) {
    what = fmt::format(" for {} operations to reach {}", count,
                       wait.target == everyone ? "their targets" : whom);
  }
  return what + " on " + window.communicator().name;
}

int win_fence(Call& call, int assert, MPI_Win win) {
  WindowEntry& entry = window_entry(call, win);
  check_assertion(assert,
                  MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  entry.window.epochs().fence((assert& MPI_MODE_NOSUCCEED) == 0);
  // No assertion saves the barrier: the next accesses go straight to their targets' memory.
  if (entry.window.origin().idle()) {
    if (const auto result = try_quick_barrier(call, entry.window.communicator())) return *result;
  }
  return wait_for(call, Synchronization{Step::fence, everyone, win});
}

int win_post(Call& call, MPI_Group group, int assert, MPI_Win win) {
  Window& window = window_entry(call, win).window;
  check_assertion(assert, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
  window.post(call.here(), members_in(call, window, group), (assert& MPI_MODE_NOCHECK) == 0);
  return MPI_SUCCESS;
}

int win_start(Call& call, MPI_Group group, int assert, MPI_Win win) {
  WindowEntry& entry = window_entry(call, win);
  check_assertion(assert, MPI_MODE_NOCHECK);
  entry.window.epochs().start(members_in(call, entry.window, group), assert == 0);
  return synchronize(call, win, entry, Step::start);
}

int win_complete(Call& call, MPI_Win win) {
  WindowEntry& entry = window_entry(call, win);
  entry.window.epochs().check_started();
  return synchronize(call, win, entry, Step::complete);
}

int win_wait(Call& call, MPI_Win win) {
  return synchronize(call, win, window_entry(call, win), Step::wait);
}

int win_test(Call& call, MPI_Win win, int* flag) {
  Window& window = window_entry(call, win).window;
  int& ended = required(flag, "flag");
  call.here().poll();
  ended = window.epochs().try_end_exposure() ? 1 : 0;
  return ended != 0 ? MPI_SUCCESS : wait_for(call, Yield{});
}

int win_lock(Call& call, int lock_type, int rank, int assert, MPI_Win win) {
  Window& window = window_entry(call, win).window;
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE) {
    fail(MPI_ERR_LOCKTYPE, "{} is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", lock_type);
  }
  if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
  check_target(window, rank);
  return lock(call, win, window, rank, lock_type == MPI_LOCK_EXCLUSIVE, assert);
}

int win_lock_all(Call& call, int assert, MPI_Win win) {
  return lock(call, win, window_entry(call, win).window, everyone, /*exclusive=*/false, assert);
}

int win_unlock(Call& call, int rank, MPI_Win win) {
  WindowEntry& entry = window_entry(call, win);
  if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
  check_target(entry.window, rank);
  return synchronize(call, win, entry, Step::unlock, rank);
}

int win_unlock_all(Call& call, MPI_Win win) {
  return synchronize(call, win, window_entry(call, win), Step::unlock);
}

int win_flush(Call& call, int rank, MPI_Win win) { return flush(call, win, Step::flush, rank); }

int win_flush_all(Call& call, MPI_Win win) { return flush(call, win, Step::flush, {}); }

int win_flush_local(Call& call, int rank, MPI_Win win) {
  return flush(call, win, Step::flush_local, rank);
}

int win_flush_local_all(Call& call, MPI_Win win) { return flush(call, win, Step::flush_local, {}); }

int win_sync(Call& call, MPI_Win win) {
  Window& window = window_entry(call, win).window;
  order_memory();
  return window.due_to_yield() ? wait_for(call, Yield{}) : MPI_SUCCESS;
}

}  // namespace vmpi::api

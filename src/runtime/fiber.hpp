#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/context.hpp"
#include "support/clock.hpp"
#include "support/list.hpp"

namespace vmpi {

class Rank;
class Worker;

/// A user-level thread of a rank. A rank keeps its finished fibers for reuse, so a pointer to one
/// never dangles, and waking one late is at worst a spurious wake-up.
///
/// Functions that say "suspends" are for the fiber itself to call. It may resume on another worker.
class Fiber {
 public:
  using Entry = void (*)(Fiber& self);

  explicit Fiber(Rank& rank) : rank_(rank) {}

  [[nodiscard]] Rank& rank() const { return rank_; }
  [[nodiscard]] Worker& worker() const { return *worker_.load(std::memory_order_acquire); }

  /// The 256 KiB of engine memory on which the entry function starts.
  [[nodiscard]] Stack stack() const { return context_.stack(); }

  /// Whatever was given to Rank::spawn.
  [[nodiscard]] void* user() const { return user_; }

  /// Suspends until a wake-up, which may have come already or be spurious. When every fiber is
  /// parked like this and no ExpectedEvent exists, the job has stalled.
  void park();

  /// Suspends like `park`, but no longer than until `deadline`.
  void park_until(Time deadline);

  /// Suspends, behind the fibers that are ready.
  void yield();

  /// Suspends like `yield`, after a poll that found nothing. A worker that only polls is idle.
  void yield_after_poll();

  /// Does what the worker's attention was asked for. Suspends if the time slice is over.
  void attend();

  /// Suspends, if need be, to get to the worker that holds the rank's MPI state.
  void go_home();

  /// Ends this fiber without unwinding its stack. Returning from the entry function does the same.
  [[noreturn]] void finish();

  /// Ends `park`, from any thread.
  void wake();

  /// The same without atomics, for a caller that runs on `here`.
  void wake(Worker& here);

  /// Asks for the fiber to be ended, from any thread. That happens while it is suspended or when
  /// it next attends, and nothing on its stack is unwound.
  void stop();

  /// The time that the fiber has run, for the fiber itself to ask. It is sampled at ticks until the
  /// first call and exact from then on, which makes each switch dearer.
  Duration run_time();

  /// The same as of the last tick or switch. Any thread may read it.
  [[nodiscard]] Duration sampled_run_time() const {
    return Duration(run_time_.load(std::memory_order_relaxed));
  }

  /// Set, before a wake-up, when a signal is due: a fiber that waits in MPI then returns to the
  /// stub and makes a system call, which is where signals are delivered. The setter clears it.
  std::atomic<bool> signalled{false};

  /// The MPI call in which the fiber is parked, for reports.
  std::atomic<const void*> parked_call{nullptr};

  /// How many more completions the fiber waits for. Only its rank's worker touches this.
  int countdown = 0;

  Link<Fiber> ready_link;

 private:
  friend class Balancer;
  friend class Rank;
  friend class Worker;

  enum class State : std::uint8_t { ready, running, parked };

  void add_run_time(Duration time) {
    run_time_.store((sampled_run_time() + time).count(), std::memory_order_relaxed);
  }
  void finish_if_stopped() {
    if (stopping_.load(std::memory_order_relaxed)) [[unlikely]]
      finish();
  }

  State state_ = State::ready;
  bool permit_ = false;  // a wake-up came while it was not parked
  bool timed_ = false;
  std::atomic<bool> stopping_{false};
  std::atomic<Worker*> worker_{nullptr};
  // The worker that alone may touch the plain fields; null while the fiber travels or is finished.
  std::atomic<Worker*> held_by_{nullptr};
  Rank& rank_;
  Context context_;

  Entry entry_ = nullptr;
  void* user_ = nullptr;
  Time deadline_ = Time::max();
  std::atomic<Duration::rep> run_time_{0};
  Time running_since_;

  // Other threads leave word of a fiber in its worker's inbox.
  std::atomic<bool> in_inbox_{false};
  std::atomic<Worker*> arriving_{nullptr};
  bool brings_rank_ = false;
  Fiber* inbox_next_ = nullptr;
};

}  // namespace vmpi

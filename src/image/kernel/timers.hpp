#pragma once

#include <atomic>
#include <csignal>
#include <map>
#include <optional>

#include "image/outside/reactor.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::image {

struct Process;

/// A clock as a rank names it.
struct RankClock {
  enum class Kind { shared, process_cpu, thread_cpu };

  Kind kind = Kind::shared;
  int id = CLOCK_MONOTONIC;  ///< the real clock, or the thread
};

/// A rank's interval timers and POSIX timers. Unless a function says otherwise, it needs the
/// process's mutex.
class Timers {
 public:
  struct Setting {
    Duration value{};  ///< from now; zero means disarmed
    Duration interval{};
  };

  struct Timer {
    RankClock clock;
    siginfo_t signal{};                   ///< none if its number is zero
    int thread = 0;                       ///< whom to signal; zero for the process
    std::optional<Duration> expiry = {};  ///< in CPU time, or else on the monotonic clock
    Duration interval{};
    int overrun = 0;
  };

  explicit Timers(Process& process) : process_(process) {}

  /// The id of ITIMER_REAL, ITIMER_VIRTUAL or ITIMER_PROF.
  int interval_timer(int which);

  int create(Timer timer);
  [[nodiscard]] const Timer& at(int id) const;
  [[nodiscard]] Setting get(int id) const;
  /// Returns the setting before.
  Setting set(int id, Setting setting);
  void remove(int id);

  /// What execve does.
  void remove_posix_timers();
  void clear();

  /// Fires the timers that count CPU time. Call it at each tick, without the mutex.
  void check_cpu_time();

 private:
  [[nodiscard]] Duration now(const Timer& timer) const;
  void fire_due();
  void fire(Timer& timer, Duration late);
  void rearm();

  Process& process_;
  std::map<int, Timer> timers_;  // the interval timers have negative ids
  int next_id_ = 0;
  std::atomic<bool> counts_cpu_time_{false};
  Reactor::Watch watch_;
  std::optional<ExpectedEvent> expected_;
};

}  // namespace vmpi::image

#include "image/kernel/timers.hpp"

#include <sys/time.h>

#include <algorithm>
#include <climits>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

int Timers::interval_timer(int which) {
  require(which >= ITIMER_REAL && which <= ITIMER_PROF, EINVAL);
  constexpr std::array signals{SIGALRM, SIGVTALRM, SIGPROF};
  const auto kind = which == ITIMER_REAL ? RankClock::Kind::shared : RankClock::Kind::process_cpu;
  timers_.try_emplace(-1 - which, Timer{{kind}, signal_info(signals[which], SI_KERNEL)});
  return -1 - which;
}

int Timers::create(Timer timer) {
  timer.signal.si_timerid = next_id_;
  timers_.emplace(next_id_, timer);
  return next_id_++;
}

const Timers::Timer& Timers::at(int id) const {
  const auto found = timers_.find(id);
  require(found != timers_.end(), EINVAL);
  return found->second;
}

Timers::Setting Timers::get(int id) const {
  const Timer& timer = at(id);
  if (!timer.expiry) return {{}, timer.interval};
  return {std::max<Duration>(*timer.expiry - now(timer), std::chrono::microseconds(1)),
          timer.interval};
}

Timers::Setting Timers::set(int id, Setting setting) {
  const Setting before = get(id);
  Timer& timer = timers_.at(id);
  timer.interval = setting.interval;
  timer.expiry.reset();
  if (setting.value != Duration::zero()) timer.expiry = now(timer) + setting.value;
  rearm();
  return before;
}

void Timers::remove(int id) {
  require(timers_.erase(id) != 0, EINVAL);
  rearm();
}

void Timers::remove_posix_timers() {
  timers_.erase(timers_.lower_bound(0), timers_.end());
  rearm();
}

void Timers::clear() {
  timers_.clear();
  rearm();
}

void Timers::check_cpu_time() {
  if (!counts_cpu_time_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(process_.mutex);
  fire_due();
}

Duration Timers::now(const Timer& timer) const {
  if (timer.clock.kind == RankClock::Kind::shared) return Clock::now().time_since_epoch();
  if (timer.clock.kind == RankClock::Kind::process_cpu) return process_.cpu_time();
  const Thread* thread = process_.find_thread(timer.clock.id);
  return thread != nullptr ? thread->fiber->sampled_run_time() : Duration::zero();
}

void Timers::fire_due() {
  for (auto& [id, timer] : timers_) {
    if (!timer.expiry) continue;
    const Duration late = now(timer) - *timer.expiry;
    if (late >= Duration::zero()) fire(timer, late);
  }
  rearm();
}

void Timers::fire(Timer& timer, Duration late) {
  long missed = 0;
  if (timer.interval == Duration::zero()) {
    timer.expiry.reset();
  } else {
    missed = late / timer.interval;
    *timer.expiry += (missed + 1) * timer.interval;
  }
  Thread* thread = process_.find_thread(timer.thread);
  if (timer.signal.si_signo == 0 || (timer.thread != 0 && thread == nullptr)) return;
  // A timer has one signal pending at a time, even a real-time one.
  const PendingSignals& pending = thread != nullptr ? thread->signals.pending : process_.pending;
  const bool queued = pending.has_from_timer(timer.signal);
  timer.overrun = std::min<long>(queued ? timer.overrun + missed + 1 : missed, INT_MAX);
  if (queued) return;
  if (timer.signal.si_code == SI_TIMER) timer.signal.si_overrun = timer.overrun;
  post_signal(process_, thread, timer.signal);
}

void Timers::rearm() {
  std::optional<Duration> earliest;
  bool counts_cpu_time = false;
  for (const auto& [id, timer] : timers_) {
    if (!timer.expiry) continue;
    if (timer.clock.kind != RankClock::Kind::shared) {
      counts_cpu_time = true;
    } else if (!earliest || *timer.expiry < *earliest) {
      earliest = timer.expiry;
    }
  }
  counts_cpu_time_.store(counts_cpu_time, std::memory_order_relaxed);
  watch_ = {};
  if (!earliest) return expected_.reset();
  if (!expected_) expected_.emplace(process_.job.scheduler);
  watch_ = process_.job.reactor.at(Time(*earliest), [this] {
    const std::lock_guard lock(process_.mutex);
    fire_due();
  });
}

}  // namespace vmpi::image

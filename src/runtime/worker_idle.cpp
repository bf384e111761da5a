// What a worker does when it has nothing to run: poll, then look for work, then sleep.
#include <sched.h>

#include "runtime/kernel_wait.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/worker.hpp"

namespace vmpi {
namespace {

using namespace std::chrono_literals;

/// The clock is dearer than a poll, so it is read once in this many.
constexpr unsigned polls_per_look = 128;

/// A shorter wait is just latency, and must not disturb other workers' cache lines.
constexpr Duration idle_after = 4us;

/// How long to spin before sleeping: long while another worker may yet send something.
constexpr Duration patience_in_company = 1ms;
constexpr Duration patience_alone = 40us;

/// How long a packet may lie unread before the idle sender interrupts its receiver.
constexpr Duration reader_grace = 100us;

/// Ranks whose failed polls follow each other this closely are doing nothing else.
constexpr Duration bare_poll = 1us;

}  // namespace

void Worker::await_work() {
  Time since;
  for (unsigned polls = 1;; ++polls) {
    if (port_ != nullptr && port_->poll(/*urgent=*/true)) since = Time();
    poll_process();
    if (needs_attention()) [[unlikely]]
      serve();
    if (!ready_.empty()) break;
    if (polls % polls_per_look != 0 && port_ == nullptr) continue;

    if (scheduler_.finished()) break;
    const Time now = Clock::now();
    if (since == Time()) since = now;
    wake_overdue(now);
    if (now - since < idle_after && !scheduler_.shares_cores_) continue;
    if (!idle()) idle_.store(true, std::memory_order_relaxed);
    use_idle_time(now, now - since);
    if (ready_.empty() && now - since > patience()) {
      sleep();
      since = Time();
    }
  }
  if (idle()) [[unlikely]]
    idle_.store(false, std::memory_order_relaxed);
}

void Worker::note_failed_poll() {
  constexpr unsigned polls_per_check = 32;
  if (failed_polls_++ % polls_per_check != 0) return;
  const Time now = Clock::now();
  wake_overdue(now);
  do_deferred();
  if (port_ != nullptr) port_->poll(/*urgent=*/true);
  if (failed_polls_ == 1 || now - last_poll_check_ > polls_per_check * bare_poll) {
    polling_since_ = now;
  } else if (now - polling_since_ >= idle_after) {
    use_idle_time(now, now - polling_since_);
  }
  last_poll_check_ = now;
}

void Worker::use_idle_time(Time now, Duration idle_for) {
  do_deferred();
  balancer_.while_idle(now);
  if (idle_for >= reader_grace && now >= next_interrupt_) {
    interrupt_slow_readers();
    next_interrupt_ = now + idle_for;
  }
  if (scheduler_.shares_cores_) {
    const EngineScope scope;
    sched_yield();
  } else {
    relax();
  }
}

void Worker::interrupt_slow_readers() {
  for (int index = 0; index < scheduler_.worker_count(); ++index) {
    if (outgoing_[index] && outgoing_[index]->unread()) scheduler_.worker(index).interrupt();
  }
}

Duration Worker::patience() const {
  if (port_ != nullptr) return patience_in_company;
  for (const auto& worker : scheduler_.workers_) {
    if (!worker->idle()) return patience_in_company;
  }
  return patience_alone;
}

void Worker::sleep() {
  const EngineScope scope;
  scheduler_.host().worker_sleeps(*this);
  asleep_.store(1);
  // Pairs with the unfenced read in `send`: either that sees the flag, or we see its packet.
  if (scheduler_.worker_count() > 1) fence_all_threads();
  if (!has_mail() && !scheduler_.finished()) {
    const Time deadline = deadlines_.empty() ? Time::max() : deadlines_.begin()->first;
    scheduler_.note_asleep();
    if (port_ != nullptr) {
      port_->sleep(deadline);
    } else {
      sleep_while_set(asleep_, deadline);
    }
    scheduler_.note_awake();
  }
  asleep_.store(0);
  scheduler_.host().worker_wakes(*this);
  wake_overdue(Clock::now());
}

}  // namespace vmpi

#include "runtime/fiber.hpp"

#include <utility>

#include "runtime/worker.hpp"

namespace vmpi {
namespace {

/// A fiber is preempted once it has run through this many whole tick periods.
constexpr unsigned ticks_per_slice = 2;

}  // namespace

void Fiber::park() {
  if (std::exchange(permit_, false)) return finish_if_stopped();
  state_ = State::parked;
  Worker& here = worker();
  here.failed_polls_ = 0;
  here.suspend(*this);
}

void Fiber::park_until(Time deadline) {
  if (deadline != Time::max()) {
    deadline_ = deadline;
    worker().deadlines_.emplace(deadline, this);
  }
  park();
  worker().forget_deadline(*this);
}

void Fiber::yield() {
  Worker& here = worker();
  here.poll();
  here.make_ready(*this);
  here.suspend(*this);
}

void Fiber::yield_after_poll() {
  worker().note_failed_poll();
  yield();
}

void Fiber::attend() {
  Worker& here = worker();
  here.serve();
  finish_if_stopped();
  if (here.slice_ticks_ >= ticks_per_slice && !here.ready_.empty()) {
    here.slice_ticks_ = 0;
    here.failed_polls_ = 0;
    yield();
  }
}

void Fiber::go_home() {
  while (&worker() != &rank_.worker()) {
    if (timed_) run_time();
    worker().leave(*this, &rank_.worker());
    if (timed_) running_since_ = Clock::now();
    finish_if_stopped();
  }
}

void Fiber::finish() {
  if (timed_) run_time();
  worker().leave(*this, nullptr);
  __builtin_unreachable();
}

void Fiber::wake() { Worker::post(*this); }

void Fiber::stop() {
  stopping_.store(true);
  wake();
  worker().interrupt();
}

Duration Fiber::run_time() {
  const Time now = Clock::now();
  if (std::exchange(timed_, true)) add_run_time(now - running_since_);
  running_since_ = now;
  return sampled_run_time();
}

}  // namespace vmpi

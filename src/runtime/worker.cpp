// Running fibers, and passing them to other workers.
#include "runtime/worker.hpp"

#include "runtime/cores.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi {
namespace {

/// A busy worker polls once in this many switches: packets are cheaper in batches (smp/halo).
constexpr unsigned switches_per_poll = 8;

thread_local Worker* this_worker = nullptr;

[[gnu::noinline]] Worker* worker_of_this_thread() {
  asm volatile("");  // two calls from one fiber may be on different threads
  return this_worker;
}

}  // namespace

Worker::Worker(Scheduler& scheduler, int index, int worker_count)
    : incoming_(worker_count),
      index_(index),
      scheduler_(scheduler),
      outgoing_(worker_count),
      balancer_(*this) {}

Worker::~Worker() = default;

Worker* Worker::here() {
  if (SavedThreadPointer::current().is_image()) return static_cast<Worker*>(anchored_worker());
  return worker_of_this_thread();
}

void Worker::run() {
  this_worker = this;
  if (image_address_limit != 0) {
    anchor_ = {thread_pointer(), this};
    set_anchor(anchor_);
  }
  if (const Cores* cores = scheduler_.cores()) cores->bind(index_, scheduler_.worker_count());
  scheduler_.host().worker_starts(*this);
  while (true) {
    if (ready_.empty()) await_work();
    if (ready_.empty()) break;
    switch_to(own_context_, *ready_.first());

    SavedThreadPointer().load();
    Fiber& leaver = *std::exchange(current_, nullptr);
    if (leaver_destination_ != nullptr) {
      hand_over(leaver, *leaver_destination_);
    } else {
      retire(leaver);
    }
  }
  scheduler_.host().worker_ends(*this);
  this_worker = nullptr;
}

void Worker::adopt(Fiber& fiber) {
  this_worker = this;
  fiber.worker_.store(this);
  fiber.held_by_.store(this);
  fiber.state_ = Fiber::State::running;
  current_ = &fiber;
}

void Worker::start_fiber() {
  SavedThreadPointer().load();
  Fiber& self = *here()->current_;
  self.finish_if_stopped();
  self.entry_(self);
  self.finish();
}

inline void Worker::switch_to(Context& from, Fiber& next) {
  unready(next);
  next.state_ = Fiber::State::running;
  current_ = &next;
  if (&from == &next.context_) return;
  if (const Fiber* after = ready_.first()) after->context_.prefetch();
  const SavedThreadPointer saved = SavedThreadPointer::current();
  from.switch_to(next.context_);
  saved.load();
}

inline void Worker::reschedule(Fiber& self) {
  if (needs_attention()) [[unlikely]]
    serve();
  if (ready_.empty()) {
    await_work();
  } else if (++switches_ % switches_per_poll == 0) {
    poll();
  }
  switch_to(self.context_, *ready_.first());
}

void Worker::suspend(Fiber& self) {
  if (self.timed_) [[unlikely]]
    self.run_time();
  reschedule(self);
  if (self.timed_) [[unlikely]]
    self.running_since_ = Clock::now();
  self.finish_if_stopped();
}

void Worker::leave(Fiber& self, Worker* destination) {
  leaver_destination_ = destination;
  const SavedThreadPointer saved = SavedThreadPointer::current();
  self.context_.switch_to(own_context_);
  saved.load();
}

void Worker::retire(Fiber& fiber) {
  forget_deadline(fiber);
  fiber.held_by_.store(nullptr);
  scheduler_.host().fiber_finished(fiber);
  fiber.rank_.retire(fiber);
  scheduler_.fiber_ended();
}

void Worker::hand_over(Fiber& fiber, Worker& destination) {
  Rank& rank = fiber.rank_;
  forget_deadline(fiber);
  fiber.held_by_.store(nullptr);
  fiber.brings_rank_ = &fiber == rank.first_fiber_.load();
  if (fiber.brings_rank_) {
    if (rank.resident_ != nullptr) rank.resident_->leave(*this);
    // From here on the state is the destination's. Packets that still come here are forwarded.
    rank.worker_.store(&destination, std::memory_order_release);
  }
  send_off(fiber, destination);
}

void Worker::serve() {
  attention_.exchange(false);
  if (port_ != nullptr) port_->poll(/*urgent=*/true);
  poll_process();
  if (const unsigned ticks = ticks_.exchange(0, std::memory_order_relaxed)) serve_tick(ticks);
  balancer_.answer();
  run_tasks();
}

void Worker::serve_tick(unsigned ticks) {
  const std::uint64_t dequeued = dequeued_.load(std::memory_order_relaxed);
  slice_ticks_ = std::exchange(dequeued_at_tick_, dequeued) == dequeued ? slice_ticks_ + ticks : 0;
  if (current_ != nullptr && current_->state_ == Fiber::State::running && current_->timed_) {
    current_->run_time();
  } else if (current_ != nullptr && !current_->timed_ && !idle()) {
    current_->add_run_time(ticks * tick_period);
  }
  const Time now = Clock::now();
  wake_overdue(now);
  do_deferred();
  balancer_.on_tick(now);
}

void Worker::do_deferred() {
  run_tasks();
  while (Rank* rank = deferred_.pop()) {
    rank->deferred_ = false;
    rank->resident_->do_deferred(*this);
    run_tasks();
  }
}

void Worker::forget_deadline(Fiber& fiber) {
  if (fiber.deadline_ == Time::max()) return;
  deadlines_.erase({std::exchange(fiber.deadline_, Time::max()), &fiber});
}

void Worker::wake_overdue(Time now) {
  while (!deadlines_.empty() && deadlines_.begin()->first <= now) {
    Fiber& fiber = *deadlines_.begin()->second;
    forget_deadline(fiber);
    wake_own(fiber);
  }
}

}  // namespace vmpi

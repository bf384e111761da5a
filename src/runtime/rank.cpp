#include "runtime/rank.hpp"

#include <mutex>

#include "runtime/scheduler.hpp"

namespace vmpi {

Fiber& Rank::unused_fiber() {
  const std::lock_guard lock(fibers_lock_);
  const bool first = unused_.size() == fibers_.size();
  if (unused_.empty())
    unused_.push_back(fibers_.emplace_back(std::make_unique<Fiber>(*this)).get());
  Fiber& fiber = *unused_.back();
  unused_.pop_back();
  if (first) {
    first_fiber_.store(&fiber);
  } else {
    threaded_.store(true);
  }
  return fiber;
}

Fiber& Rank::spawn(Fiber::Entry entry, void* user) {
  const EngineScope scope;
  Fiber& fiber = unused_fiber();
  fiber.entry_ = entry;
  fiber.user_ = user;
  fiber.timed_ = false;
  fiber.run_time_.store(0);
  fiber.stopping_.store(false);
  fiber.signalled.store(false);
  if (fiber.worker_.load() == nullptr) fiber.worker_.store(&worker());
  fiber.context_.prepare(fiber.stack().empty() ? scheduler_.stacks_.take() : fiber.stack(),
                         Worker::start_fiber);
  return fiber;
}

void Rank::start(Fiber& fiber) {
  Worker* destination = &worker();
  if (&fiber != first_fiber_.load()) {
    // A further thread starts on a free core if there is one; successive ones on different ones.
    const int workers = scheduler_.worker_count();
    const unsigned turn = scheduler_.threads_started_.fetch_add(1, std::memory_order_relaxed);
    for (int step = 0; step < workers; ++step) {
      Worker& other = scheduler_.worker(static_cast<int>((turn + step) % workers));
      if (!other.idle()) continue;
      destination = &other;
      break;
    }
  }
  scheduler_.fiber_started();
  Worker::send_off(fiber, *destination);
}

Fiber& Rank::adopt_calling_thread() {
  Fiber& fiber = unused_fiber();
  scheduler_.fiber_started();
  worker().adopt(fiber);
  return fiber;
}

const void* Rank::parked_call() {
  const std::lock_guard lock(fibers_lock_);
  for (const auto& fiber : fibers_) {
    if (const void* call = fiber->parked_call.load()) return call;
  }
  return nullptr;
}

void Rank::retire(Fiber& fiber) {
  fiber.parked_call.store(nullptr);
  const std::lock_guard lock(fibers_lock_);
  if (first_fiber_.load() == &fiber) first_fiber_.store(nullptr);
  unused_.push_back(&fiber);
}

}  // namespace vmpi

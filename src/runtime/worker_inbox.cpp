// How packets, wake-ups and fibers reach a worker from other threads.
#include <mutex>

#include "runtime/kernel_wait.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/worker.hpp"

namespace vmpi {
namespace {

/// A sender that never pauses must not keep the receiver's fibers from running.
constexpr int packets_per_read = 256;

}  // namespace

Channel& Worker::connect(Worker& receiver) {
  Channel& channel =
      *(outgoing_[receiver.index_] = std::make_unique<Channel>(scheduler_.worker_count()));
  const std::lock_guard lock(receiver.incoming_lock_);
  receiver.incoming_[receiver.incoming_count_.load()] = &channel;
  receiver.incoming_count_.fetch_add(1);
  return channel;
}

void Worker::read(Channel& channel) {
  const bool had_work = !ready_.empty();
  for (int packets = 0; packets < packets_per_read; ++packets) {
    channel.handle_packet(*this);
    // Looking for another packet is a cache miss, which a fiber just woken should not wait for.
    if (!had_work && !ready_.empty()) return;
    if (!channel.has_packet()) return;
    channel.prefetch_burst();
  }
}

void Worker::post(Fiber& fiber) {
  if (fiber.in_inbox_.exchange(true)) return;
  Worker& worker = fiber.worker();
  fiber.inbox_next_ = worker.inbox_.load();
  while (!worker.inbox_.compare_exchange_weak(fiber.inbox_next_, &fiber)) {
  }
  if (worker.asleep_.load() != 0) worker.rouse();
}

void Worker::send_off(Fiber& fiber, Worker& destination) {
  fiber.worker_.store(&destination);
  fiber.arriving_.store(&destination);
  post(fiber);
}

void Worker::read_inbox() {
  Fiber* oldest = nullptr;
  for (Fiber* fiber = inbox_.exchange(nullptr); fiber != nullptr;) {
    Fiber* older = fiber->inbox_next_;
    fiber->inbox_next_ = std::exchange(oldest, fiber);
    fiber = older;
  }
  while (oldest != nullptr) {
    Fiber& fiber = *std::exchange(oldest, oldest->inbox_next_);
    fiber.in_inbox_.store(false);
    if (&fiber.worker() != this) {
      post(fiber);
      continue;
    }
    if (fiber.arriving_.load() == this) admit(fiber);
    if (fiber.held_by_.load() == this) wake_own(fiber);
  }
}

void Worker::admit(Fiber& fiber) {
  fiber.arriving_.store(nullptr);
  fiber.held_by_.store(this, std::memory_order_relaxed);
  Rank& rank = fiber.rank_;
  if (std::exchange(fiber.brings_rank_, false)) {
    if (rank.resident_ != nullptr) rank.resident_->arrive(*this);
    if (&rank.origin_ == this) balancer_.note_return();
  }
  make_ready(fiber);
}

bool Worker::has_mail() const {
  const int channels = incoming_count_.load();
  for (int i = 0; i < channels; ++i) {
    if (incoming_[i]->has_packet()) return true;
  }
  return inbox_.load() != nullptr || attention_.load();
}

void Worker::rouse() {
  if (asleep_.exchange(0) == 0) return;
  const EngineScope scope;
  if (port_ != nullptr) {
    port_->rouse();
  } else {
    wake_sleeper(asleep_);
  }
}

void Worker::interrupt() {
  attention_.store(true);
  if (asleep_.load() != 0) return rouse();
  const EngineScope scope;
  scheduler_.host().interrupt(*this);
}

}  // namespace vmpi

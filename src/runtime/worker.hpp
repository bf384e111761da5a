#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "runtime/balancer.hpp"
#include "runtime/channel.hpp"
#include "runtime/fiber.hpp"
#include "runtime/port.hpp"
#include "runtime/rank.hpp"
#include "support/block_pool.hpp"
#include "support/thread_pointer.hpp"

namespace vmpi {

class Scheduler;

/// Work of a rank that needs no fiber, and that must not start in the middle of other work.
class Task {
 public:
  /// On a fast path. Must not suspend.
  virtual void run(Worker& here) = 0;

  Link<Task> task_link;

 protected:
  ~Task() = default;
};

/// A kernel thread that runs fibers. Unless a function says otherwise, only that thread calls it.
/// There is no scheduler context in between: a fiber that suspends polls for packets, picks its
/// successor and switches straight to it.
class Worker {
 public:
  Worker(Scheduler& scheduler, int index, int worker_count);
  ~Worker();

  /// The calling thread's worker, whichever thread pointer is loaded; null on other threads.
  static Worker* here();

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] BlockPool& pool() { return pool_; }

  /// The running fiber, or the parked one on whose stack the worker idles, or null.
  [[nodiscard]] Fiber* current() const { return current_; }

  /// Whether no fiber is running or ready.
  [[nodiscard]] bool between_fibers() const {
    return ready_.empty() && (current_ == nullptr || current_->state_ == Fiber::State::parked);
  }

  /// Whether the running fiber should call Fiber::attend.
  [[nodiscard]] bool needs_attention() const { return attention_.load(std::memory_order_relaxed); }

  /// Notes that a tick period has passed. Safe in a signal handler.
  void tick() {
    ticks_.fetch_add(1, std::memory_order_relaxed);
    attention_.store(true, std::memory_order_relaxed);
  }

  /// From any thread: has the running fiber attend soon, even if it is computing.
  void interrupt();

  /// From any thread: whether the worker has nothing to run. A hint.
  [[nodiscard]] bool idle() const { return idle_.load(std::memory_order_relaxed); }

  [[nodiscard]] Channel& channel_to(Worker& receiver) {
    Channel* channel = outgoing_[receiver.index_].get();
    return channel != nullptr ? *channel : connect(receiver);
  }

  /// Sends a packet of `bytes` bytes, which `fill` writes, to another worker.
  template <typename Fill>
  void send(Worker& receiver, Channel::Handler handler, std::size_t bytes, Fill fill) {
    Channel& channel = channel_to(receiver);
    fill(channel.reserve(bytes));
    channel.publish(handler, bytes);
    // No fence: a worker on its way to sleep issues one on everybody's behalf.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (receiver.asleep_.load(std::memory_order_relaxed) != 0) [[unlikely]]
      receiver.rouse();
  }

  /// Null in a job of one process. Set it before the worker runs.
  [[nodiscard]] Port* port() const { return port_; }
  void set_port(Port& port) { port_ = &port; }
  void drop_port() { port_ = nullptr; }

  /// Handles the packets and wake-ups that have come. Never suspends.
  void poll() {
    if (port_ != nullptr) port_->poll(/*urgent=*/false);
    poll_process();
  }
  void poll_process() {
    const int channels = incoming_count_.load(std::memory_order_acquire);
    for (int i = 0; i < channels; ++i) {
      Channel& channel = *incoming_[i];
      if (channel.has_packet()) read(channel);
    }
    if (inbox_.load(std::memory_order_relaxed) != nullptr) [[unlikely]]
      read_inbox();
    run_tasks();
  }

  /// Has `task` run at the next poll, and in any case before its rank leaves this worker.
  void add_task(Task& task) { tasks_.push(task); }
  void run_tasks() {
    while (Task* task = tasks_.pop()) task->run(*this);
  }

  /// Has the rank's Resident::do_deferred called when the worker is idle, or at the next tick.
  void defer(Rank& rank) {
    if (!std::exchange(rank.deferred_, true)) deferred_.push(rank);
  }

 private:
  friend class Balancer;
  friend class ExpectedEvent;
  friend class Fiber;
  friend class Rank;
  friend class Scheduler;

  // worker.cpp: running fibers.
  void run();
  void adopt(Fiber& fiber);
  static void start_fiber();
  void make_ready(Fiber& fiber) {
    fiber.state_ = Fiber::State::ready;
    ready_.push(fiber);
    count(enqueued_);
  }
  void unready(Fiber& fiber) {
    ready_.remove(fiber);
    count(dequeued_);
  }
  void wake_own(Fiber& fiber) {
    if (fiber.state_ == Fiber::State::parked) {
      make_ready(fiber);
    } else {
      fiber.permit_ = true;
    }
  }
  void reschedule(Fiber& self);
  void suspend(Fiber& self);
  void switch_to(Context& from, Fiber& next);
  void leave(Fiber& self, Worker* destination);
  void retire(Fiber& fiber);
  void hand_over(Fiber& fiber, Worker& destination);
  void serve();
  void serve_tick(unsigned ticks);
  void forget_deadline(Fiber& fiber);
  void do_deferred();
  void wake_overdue(Time now);

  // worker_inbox.cpp: word from other threads.
  Channel& connect(Worker& receiver);
  static void post(Fiber& fiber);
  static void send_off(Fiber& fiber, Worker& destination);
  void admit(Fiber& fiber);
  void read(Channel& channel);
  void read_inbox();
  [[nodiscard]] bool has_mail() const;
  void rouse();

  // worker_idle.cpp: waiting for work.
  void await_work();
  void note_failed_poll();
  void use_idle_time(Time now, Duration idle_for);
  void interrupt_slow_readers();
  [[nodiscard]] Duration patience() const;
  void sleep();

  /// For counters that one thread writes and others read.
  static void count(std::atomic<std::uint64_t>& counter) {
    counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  // Written by others now and then, read all the time.
  alignas(128) std::atomic<bool> attention_{false};
  std::atomic<int> incoming_count_{0};
  std::atomic<Fiber*> inbox_{nullptr};
  std::vector<Channel*> incoming_;        // the first incoming_count_ are set
  std::atomic<std::uint32_t> asleep_{0};  // a futex
  int index_;
  Scheduler& scheduler_;
  Port* port_ = nullptr;
  std::vector<std::unique_ptr<Channel>> outgoing_;

  alignas(128) std::atomic<bool> idle_{false};

  alignas(128) Fiber* current_ = nullptr;
  List<Fiber, &Fiber::ready_link> ready_;
  std::atomic<std::uint64_t> enqueued_{0};
  std::atomic<std::uint64_t> dequeued_{0};
  unsigned switches_ = 0;
  unsigned failed_polls_ = 0;
  List<Task, &Task::task_link> tasks_;
  List<Rank, &Rank::deferred_link> deferred_;
  BlockPool pool_;

  std::atomic<unsigned> ticks_{0};
  std::uint64_t dequeued_at_tick_ = 0;
  unsigned slice_ticks_ = 0;
  Time polling_since_;
  Time last_poll_check_;
  Time next_interrupt_;
  std::set<std::pair<Time, Fiber*>> deadlines_;
  SpinLock incoming_lock_;
  Balancer balancer_;

  // The thread's own stack, from which fibers that end or leave are seen off.
  Context own_context_;
  Worker* leaver_destination_ = nullptr;
  ThreadAnchor anchor_;
};

inline void Fiber::wake(Worker& here) {
  if (held_by_.load(std::memory_order_relaxed) == &here) [[likely]] {
    here.wake_own(*this);
  } else {
    wake();
  }
}

}  // namespace vmpi

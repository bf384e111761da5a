#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/fiber.hpp"
#include "support/list.hpp"
#include "support/spin_lock.hpp"

namespace vmpi {

class Scheduler;

/// The state that a rank keeps on its worker, as far as the runtime needs to know it.
class Resident {
 public:
  /// Called on the old worker before a move, and on the new one before the rank runs there.
  virtual void leave(Worker& worker) = 0;
  virtual void arrive(Worker& worker) = 0;

  /// Work put off by Worker::defer.
  virtual void do_deferred(Worker& worker) = 0;

 protected:
  ~Resident() = default;
};

/// A rank as the scheduler sees it: fibers, and the worker that alone touches its MPI state.
class Rank {
 public:
  Rank(Scheduler& scheduler, int id, Worker& worker)
      : worker_(&worker), scheduler_(scheduler), id_(id), origin_(worker) {}

  /// The rank in MPI_COMM_WORLD.
  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] Scheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] Worker& worker() const { return *worker_.load(std::memory_order_acquire); }

  /// Whether the rank has ever had two fibers at once. Until then it runs only on its own worker.
  [[nodiscard]] bool threaded() const { return threaded_.load(std::memory_order_relaxed); }

  /// Makes a fiber that will call `entry`, with the engine's thread pointer, once `start` is
  /// called. Any thread may call both. The MPI state follows the rank's first fiber between
  /// workers.
  Fiber& spawn(Fiber::Entry entry, void* user);
  void start(Fiber& fiber);

  /// Makes a fiber of the calling kernel thread, for native mode. The rank's worker then runs
  /// only while that fiber is suspended.
  Fiber& adopt_calling_thread();

  /// Fiber::parked_call of some fiber that has one, or null. From any thread.
  [[nodiscard]] const void* parked_call();

  /// While it has pins, the rank stays on its worker. Only that worker may change them.
  void pin() { ++pins_; }
  void unpin() { --pins_; }

  [[nodiscard]] Resident* resident() const { return resident_; }
  void set_resident(Resident& resident) { resident_ = &resident; }

  Link<Rank> deferred_link;

 private:
  friend class Balancer;
  friend class Worker;

  Fiber& unused_fiber();
  void retire(Fiber& fiber);

  // Read by every sender, so kept apart from what the rank's worker writes.
  alignas(64) std::atomic<Worker*> worker_;
  std::atomic<bool> threaded_{false};
  Scheduler& scheduler_;
  int id_;
  Resident* resident_ = nullptr;
  std::atomic<Fiber*> first_fiber_{nullptr};

  alignas(64) int pins_ = 0;
  bool deferred_ = false;
  Worker& origin_;  // where the mapping put it
  Time loan_ends_;

  SpinLock fibers_lock_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> unused_;
};

}  // namespace vmpi

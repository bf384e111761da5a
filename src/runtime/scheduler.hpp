#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/host.hpp"
#include "runtime/rank.hpp"
#include "runtime/stacks.hpp"
#include "runtime/worker.hpp"

namespace vmpi {

class Cores;

/// Which ranks of the job this process runs, and on what.
struct Layout {
  static constexpr int max_workers = 960;

  int workers = 1;
  std::vector<int> worker_of;    ///< for each rank of the job, the worker it starts on
  bool balance = true;           ///< whether idle workers take ranks from busy ones
  const Cores* cores = nullptr;  ///< if given, workers are bound to them

  int process = 0;                ///< this one
  std::vector<int> process_of{};  ///< for each rank of the job; empty if there is one process

  /// `ranks` ranks in contiguous blocks of nearly equal size.
  static Layout blocks(int ranks, int workers);
};

/// The workers and ranks of this process.
class Scheduler {
 public:
  explicit Scheduler(const Layout& layout);
  ~Scheduler();

  [[nodiscard]] int job_size() const { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] int local_size() const { return local_size_; }
  [[nodiscard]] int worker_count() const { return static_cast<int>(workers_.size()); }
  [[nodiscard]] Worker& worker(int index) const { return *workers_[index]; }
  [[nodiscard]] const Cores* cores() const { return cores_; }
  [[nodiscard]] Host& host() const { return *host_; }

  /// Null for a rank of another process.
  [[nodiscard]] Rank* rank(int id) const { return ranks_[id].get(); }

  /// Where a rank of any process started, and so where its messages are sent.
  [[nodiscard]] Place place_of(int id) const { return places_[id]; }
  [[nodiscard]] int process() const { return process_; }
  [[nodiscard]] int process_count() const { return process_count_; }

  /// Runs the workers, the first on the calling thread, until every fiber has finished.
  void run(Host& host);
  void run() { run(*host_); }

  /// For native mode, in which `run` is never called.
  void set_host(Host& host) { host_ = &host; }

  /// Makes `run` go on after the last fiber, since other processes may still need this one's ports.
  void keep_running() { fiber_started(); }

  /// Other processes compete for this one's cores, so a worker that waits should give way.
  void note_shared_cores() { shares_cores_ = true; }

  /// Called on the last worker to fall asleep, inside an EngineScope, when no fiber is ready and
  /// no packet is in flight. `stalled` says that no deadline or ExpectedEvent is pending either,
  /// so that nothing can happen again. No worker runs during the call. Set this before `run`.
  std::function<void(bool stalled)> on_idle;

  /// From any thread: calls `look` if the process has stalled in that sense, and keeps the workers
  /// from running meanwhile. A record from another process may end such a stall.
  void if_stalled(const std::function<void()>& look);

 private:
  friend class Balancer;
  friend class ExpectedEvent;
  friend class Rank;
  friend class Worker;

  void fiber_started() { fibers_.fetch_add(1); }
  void fiber_ended();
  [[nodiscard]] bool finished() const { return fibers_.load() == 0; }
  enum class Activity { running, idle, stalled };
  [[nodiscard]] Activity activity() const;
  void note_asleep();
  void note_awake();

  std::vector<std::unique_ptr<Rank>> ranks_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<Place> places_;
  int process_;
  int process_count_ = 1;
  int local_size_ = 0;
  bool balance_;
  bool shares_cores_;  // more workers than hardware threads
  const Cores* cores_;
  Host no_host_;
  Host* host_ = &no_host_;
  Stacks stacks_;
  std::atomic<int> fibers_{0};
  std::atomic<unsigned> threads_started_{0};
  std::atomic<int> expected_events_{0};
  std::mutex sleep_mutex_;
  int sleepers_ = 0;
};

/// While one of these exists, something outside the workers (a descriptor, a child process, a
/// timer) may still wake a fiber, so the job has not stalled. Wake the fiber before destroying it.
class ExpectedEvent {
 public:
  explicit ExpectedEvent(Scheduler& scheduler);
  ~ExpectedEvent();
  ExpectedEvent(const ExpectedEvent&) = delete;
  ExpectedEvent& operator=(const ExpectedEvent&) = delete;

 private:
  Scheduler& scheduler_;
};

}  // namespace vmpi

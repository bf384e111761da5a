// Small jobs over loopback, whose processes are threads or forked children.
#pragma once

#include <atomic>
#include <cstring>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/scheduler.hpp"
#include "transport/memory_bootstrap.hpp"
#include "transport/network.hpp"

namespace vmpi {

inline NetworkOptions options_for(const std::string& provider,
                                  std::optional<std::uint64_t> shuffle = std::nullopt) {
  return {.provider = provider, .secret = {0x5ec4e7, 0xfeed'0000'beef}, .shuffle = shuffle};
}

/// Wakes a fiber when a transfer ends.
struct Completion final : Task {
  Completion() = default;
  explicit Completion(Fiber& waiter) : fiber(&waiter) {}
  void run(Worker& here) override {
    done = true;
    fiber->wake(here);
  }
  Fiber* fiber = nullptr;
  bool done = false;
};

/// One process of a job, with one rank on each worker.
class Node final : RecordReader, ControlHandler {
 public:
  struct Note {
    int process;
    std::string text;
  };

  Node(Bootstrap& bootstrap, int workers, const NetworkOptions& options)
      : process(bootstrap.process()),
        scheduler({.workers = workers,
                   .worker_of = Layout::blocks(workers, workers).worker_of,
                   .balance = false}),
        fibers_(workers),
        network(bootstrap, workers, options) {
    network.attach(scheduler, *this);
    network.listen(*this);
  }

  /// Runs `body` on every worker. A worker's fiber is woken after each record that comes for it.
  void run(std::function<void(Fiber&, Port&)> body) {
    const auto entry = [](Fiber& self) {
      (*static_cast<decltype(body)*>(self.user()))(self, *self.worker().port());
    };
    for (int id = 0; id < scheduler.job_size(); ++id) {
      fibers_[id] = &scheduler.rank(id)->spawn(entry, &body);
      scheduler.rank(id)->start(*fibers_[id]);
    }
    scheduler.run();
  }

  std::vector<Note> messages() {
    const std::lock_guard lock(mutex_);
    return messages_;
  }
  std::vector<Note> failures() {
    const std::lock_guard lock(mutex_);
    return failures_;
  }

  const int process;
  std::function<bool(Worker&, Place, std::span<const std::byte>)> on_record;
  std::atomic<int> periods = 0;
  Scheduler scheduler;

 private:
  bool read(Worker& here, Place from, std::span<const std::byte> record) override {
    fibers_[here.index()]->wake(here);
    return on_record(here, from, record);
  }
  void on_message(int from, std::string_view message) override {
    const std::lock_guard lock(mutex_);
    messages_.push_back({from, std::string(message)});
  }
  void on_period() override { ++periods; }
  void on_failure(int culprit, const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    failures_.push_back({culprit, reason});
  }

  std::vector<Fiber*> fibers_;
  std::mutex mutex_;
  std::vector<Note> messages_;
  std::vector<Note> failures_;

 public:
  Network network;  // last, so that its threads end first
};

inline void in_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
}

/// A job with the given worker counts, a thread for each process.
inline void run_job(const std::vector<int>& workers, const NetworkOptions& options,
                    const std::function<void(Node&)>& body) {
  Noticeboard board(static_cast<int>(workers.size()));
  in_threads(board.count(), [&](int process) {
    MemoryBootstrap bootstrap(board, process);
    Node node(bootstrap, workers[process], options);
    body(node);
    board.meet();  // shm endpoints in one address space use each other's mappings
  });
}

template <typename Value>
void send_value(Port& port, Place to, const Value& value) {
  std::memcpy(port.reserve(to, sizeof value), &value, sizeof value);
  port.publish();
}

inline void park_until(Fiber& self, const auto& condition) {
  while (!condition()) self.park();
}

inline void sleep_until(const auto& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace vmpi

#include "runtime/scheduler.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>

#include "runtime/cores.hpp"
#include "runtime/kernel_wait.hpp"

namespace vmpi {

Layout Layout::blocks(int ranks, int workers) {
  Layout layout;
  layout.workers = workers;
  for (std::int64_t rank = 0; rank < ranks; ++rank) {
    layout.worker_of.push_back(static_cast<int>(rank * workers / ranks));
  }
  return layout;
}

Scheduler::Scheduler(const Layout& layout)
    : process_(layout.process),
      balance_(layout.balance && layout.workers > 1),
      shares_cores_(layout.workers > (layout.cores != nullptr
                                          ? layout.cores->hardware_threads()
                                          : static_cast<int>(std::thread::hardware_concurrency()))),
      cores_(layout.cores) {
  if (layout.workers > Layout::max_workers) {
    throw std::runtime_error("a process can have at most " + std::to_string(Layout::max_workers) +
                             " workers");
  }
  if (layout.workers > 1) prepare_fences();
  for (int index = 0; index < layout.workers; ++index) {
    workers_.push_back(std::make_unique<Worker>(*this, index, layout.workers));
  }
  ranks_.resize(layout.worker_of.size());
  for (int id = 0; id < job_size(); ++id) {
    places_.push_back(
        {layout.process_of.empty() ? process_ : layout.process_of[id], layout.worker_of[id]});
    process_count_ = std::max(process_count_, places_.back().process + 1);
    if (places_.back().process != process_) continue;
    ranks_[id] = std::make_unique<Rank>(*this, id, worker(layout.worker_of[id]));
    ++local_size_;
  }
}

Scheduler::~Scheduler() = default;

void Scheduler::run(Host& host) {
  host_ = &host;
  std::vector<std::jthread> threads;
  for (int index = 1; index < worker_count(); ++index) {
    threads.emplace_back([this, index] { worker(index).run(); });
  }
  worker(0).run();
}

void Scheduler::fiber_ended() {
  if (fibers_.fetch_sub(1) != 1) return;
  for (const auto& worker : workers_) worker->rouse();
}

/// With the sleep mutex held.
Scheduler::Activity Scheduler::activity() const {
  if (sleepers_ < worker_count()) return Activity::running;
  // In this order, because whoever ends an ExpectedEvent has roused a worker first.
  const bool expecting = expected_events_.load() != 0;
  const auto roused = [](const auto& worker) { return worker->asleep_.load() == 0; };
  if (std::ranges::any_of(workers_, roused) || finished()) return Activity::running;
  const auto has_deadline = [](const auto& worker) { return !worker->deadlines_.empty(); };
  return expecting || std::ranges::any_of(workers_, has_deadline) ? Activity::idle
                                                                  : Activity::stalled;
}

void Scheduler::if_stalled(const std::function<void()>& look) {
  const std::lock_guard lock(sleep_mutex_);
  if (activity() == Activity::stalled) look();
}

void Scheduler::note_asleep() {
  const std::lock_guard lock(sleep_mutex_);
  ++sleepers_;
  if (!on_idle) return;
  if (const Activity now = activity(); now != Activity::running) on_idle(now == Activity::stalled);
}

void Scheduler::note_awake() {
  const std::lock_guard lock(sleep_mutex_);
  --sleepers_;
}

ExpectedEvent::ExpectedEvent(Scheduler& scheduler) : scheduler_(scheduler) {
  scheduler_.expected_events_.fetch_add(1);
}

ExpectedEvent::~ExpectedEvent() {
  // If every worker sleeps, one must look again at whether the job has stalled.
  if (scheduler_.expected_events_.fetch_sub(1) == 1) scheduler_.worker(0).rouse();
}

}  // namespace vmpi

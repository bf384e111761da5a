#pragma once

#include <atomic>
#include <cstddef>
#include <ctime>
#include <memory>
#include <vector>

#include "runtime/host.hpp"

namespace vmpi::image {

/// Brings ranks' system calls and faults, and the workers' ticks, into the engine.
class Traps final : public Host {
 public:
  /// Installs the process's signal handlers.
  explicit Traps(int workers);

  void worker_starts(Worker& worker) override;
  void worker_ends(Worker& worker) override;
  void worker_sleeps(Worker& worker) override;
  void worker_wakes(Worker& worker) override;
  void interrupt(Worker& worker) override;
  void fiber_finished(Fiber& fiber) noexcept override;

  /// Whether the kernel has Syscall User Dispatch, and lets this process use it.
  static bool available();

 private:
  struct PerWorker {
    std::atomic<int> thread{0};
    timer_t timer{};
    std::unique_ptr<std::byte[]> signal_stack;
  };

  std::vector<PerWorker> workers_;
};

}  // namespace vmpi::image

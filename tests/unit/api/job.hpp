// The whole engine with plain functions as ranks, so that sanitizers can watch it.
#pragma once

#include <doctest/doctest.h>
#include <link.h>
#include <sys/auxv.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "api/engine.hpp"
#include "api/entries.h"
#include "api/shuffling_network.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::api {

/// One rank's way into MPI: a stub in a few lines.
class Mpi {
 public:
  Mpi(const vmpi_gate& gate, Fiber& self) : fiber(self), gate_(gate) {}

  template <typename Entry, typename... Args>
  int operator()(Entry vmpi_entries::*entry, Args... args) const {
    vmpi_call call{gate_.self, {reinterpret_cast<std::uintptr_t>(&services_)}};
    int result = (gate_.entries->*entry)(&call, args...);
    while (result < 0) result = gate_.entries->park(&call);
    return result;
  }

  /// Stays busy as a preemptible rank would, which gets other ranks moved.
  void compute(Duration time) const {
    for (const Time end = Clock::now() + time; Clock::now() < end;) {
      if (fiber.worker().needs_attention()) fiber.attend();
    }
    fiber.worker().tick();
  }

  Fiber& fiber;
  int rank = fiber.rank().id();
  int size = fiber.rank().scheduler().job_size();

 private:
  vmpi_gate gate_;
  vmpi_services services_{std::aligned_alloc, std::free, &_r_debug,
                          reinterpret_cast<const void*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM)};
};

using In = vmpi_entries;

using Program = std::function<void(const Mpi&)>;

/// One process of a job, whose ranks run `program` between MPI_Init and MPI_Finalize.
struct Process {
  Process(const Layout& layout, Program rank_program)
      : scheduler(layout), program(std::move(rank_program)) {
    engine.on_abort = [](int /*rank*/, int /*status*/, const std::string& reason) {
      FAIL_CHECK(reason);
    };
    for (int id = 0; id < scheduler.job_size(); ++id) {
      Rank* rank = scheduler.rank(id);
      if (rank == nullptr) continue;
      fibers.push_back(&rank->spawn(run_rank, this));
      rank->start(*fibers.back());
    }
  }

  static void run_rank(Fiber& self) {
    const auto& process = *static_cast<Process*>(self.user());
    const Mpi mpi(process.engine.gate(self.rank().id()), self);
    mpi(&In::Init, nullptr, nullptr);
    process.program(mpi);
    mpi(&In::Finalize);
  }

  Scheduler scheduler;
  Engine engine{scheduler};
  Program program;
  std::vector<Fiber*> fibers;
};

/// Returns what each rank waits for, a line each, if the job stalls, and nothing if it ends.
inline std::string run_job(const Layout& layout, const Program& program) {
  Process process(layout, program);
  std::string waits;
  process.scheduler.on_idle = [&](bool stalled) {
    if (!stalled || !waits.empty()) return;
    for (int rank = 0; rank < process.scheduler.job_size(); ++rank)
      waits += process.engine.describe_wait(rank) + "\n";
    for (Fiber* fiber : process.fibers) fiber->stop();
  };
  process.scheduler.run();
  return waits;
}

/// Runs a job whose processes are threads of this one.
inline void run_processes(ShufflingNetwork& network, BarrierMethod method,
                          const std::vector<int>& process_of, int workers, const Program& program) {
  Layout layout{.workers = workers, .worker_of = {}, .process_of = process_of};
  for (std::size_t rank = 0; rank < process_of.size(); ++rank)
    layout.worker_of.push_back(rank / 2 % workers);
  std::deque<Process> processes;
  for (; layout.process <= std::ranges::max(process_of); ++layout.process) {
    Process& process = processes.emplace_back(layout, program);
    process.engine.set_barrier_method(method);
    network.attach(process.scheduler, process.engine.reader());
  }
  std::vector<std::jthread> threads;
  threads.reserve(processes.size());
  for (Process& process : processes) threads.emplace_back([&process] { process.scheduler.run(); });
}

/// The same on a network of its own. Returns how many records they exchanged.
inline long run_processes(const std::vector<int>& process_of, int workers, const Program& program) {
  ShufflingNetwork network;
  run_processes(network, BarrierMethod::messages, process_of, workers, program);
  return network.records_sent;
}

}  // namespace vmpi::api

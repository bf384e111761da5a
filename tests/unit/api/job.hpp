// The whole engine with plain functions as ranks, so that sanitizers can watch it.
#pragma once

#include <doctest/doctest.h>

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "api/engine.hpp"
#include "api/entries.h"
#include "runtime/scheduler.hpp"

namespace vmpi::api {

/// One rank's way into MPI: a stub in a few lines.
class Mpi {
 public:
  Mpi(const vmpi_gate& gate, Fiber& self) : fiber(self), gate_(gate) {}

  template <typename Entry, typename... Args>
  int operator()(Entry vmpi_entries::*entry, Args... args) const {
    vmpi_call call{gate_.self, {}};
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
};

using In = vmpi_entries;

/// Runs `program` on every rank between MPI_Init and MPI_Finalize. Returns what each rank waits
/// for, a line each, if the job stalls, and nothing if it ends.
inline std::string run_job(const Layout& layout, const std::function<void(const Mpi&)>& program) {
  Scheduler scheduler(layout);
  Engine engine(scheduler);
  std::vector<Fiber*> fibers;
  std::string waits;
  engine.on_abort = [](int /*rank*/, int /*status*/, const std::string& reason) {
    FAIL_CHECK(reason);
  };
  scheduler.on_idle = [&](bool stalled) {
    if (!stalled || !waits.empty()) return;
    for (int rank = 0; rank < scheduler.job_size(); ++rank)
      waits += engine.describe_wait(rank) + "\n";
    for (Fiber* fiber : fibers) fiber->stop();
  };
  std::function<void(Fiber&)> body = [&](Fiber& self) {
    const Mpi mpi(engine.gate(self.rank().id()), self);
    mpi(&In::Init, nullptr, nullptr);
    program(mpi);
    mpi(&In::Finalize);
  };
  for (int id = 0; id < scheduler.job_size(); ++id) {
    Rank& rank = *scheduler.rank(id);
    fibers.push_back(&rank.spawn(
        [](Fiber& self) { (*static_cast<decltype(body)*>(self.user()))(self); }, &body));
    rank.start(*fibers.back());
  }
  scheduler.run();
  return waits;
}

}  // namespace vmpi::api

// Native mode: the process is one rank, and whichever of its threads calls MPI is the worker.
#include <fmt/core.h>

#include <cstdlib>

#include "api/engine.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::api {
namespace {

[[noreturn]] void end_job(int status, const std::string& reason) {
  fmt::print(stderr, "vmpi: {}\n", reason);
  std::fflush(nullptr);
  // Only the low eight bits reach the parent, and a failure must not look like success.
  std::_Exit(status != 0 && status % 256 == 0 ? EXIT_FAILURE : status);
}

struct Process {
  Process() {
    engine.on_abort = [](int /*rank*/, int status, const std::string& reason) {
      end_job(status, reason);
    };
    scheduler.on_idle = [this](bool stalled) {
      if (stalled) end_job(EXIT_FAILURE, "deadlock: rank 0 waits in " + engine.describe_wait(0));
    };
  }

  Scheduler scheduler{Layout::blocks(1, 1)};
  Engine engine{scheduler, Threads::kernel};
  vmpi_gate gate = engine.gate(0);
};

}  // namespace
}  // namespace vmpi::api

extern "C" [[gnu::visibility("default")]] const vmpi_gate* vmpi_native_gate() {
  // Never destroyed, because exit handlers and static destructors may call MPI.
  static auto* const process = new vmpi::api::Process;
  return &process->gate;
}

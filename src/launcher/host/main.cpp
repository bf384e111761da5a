// vmpi-host: a job process. It runs ranks as images on its workers, with one MPI engine.
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "api/engine.hpp"
#include "image/images.hpp"
#include "launcher/host/console.hpp"
#include "launcher/host/outcome.hpp"
#include "launcher/host/threads.hpp"
#include "launcher/host_command.hpp"
#include "launcher/mapping.hpp"
#include "launcher/options.hpp"
#include "launcher/process.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"
#include "runtime/cores.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {
namespace {

Layout lay_out(const Options& options, const Cores& cores) {
  const int workers = options.workers.value_or(std::min(cores.count(), options.ranks));
  Layout layout = Layout::blocks(options.ranks, workers);
  if (options.mapping == "cyclic") {
    for (int rank = 0; rank < options.ranks; ++rank) layout.worker_of[rank] = rank % workers;
  } else if (options.mapping != "block") {
    layout.worker_of = read_mapping(options.mapping, options.ranks, workers);
  }
  layout.balance = options.balance;
  layout.cores = &cores;
  return layout;
}

image::Program program_of(const HostCommand& command, const Options& options) {
  image::Program program{command.program, options.command, common_environment(),
                         command.stack_limit};
  add_preload(program.environment, command.preload);
  return program;
}

[[noreturn]] void forward_signals(Scheduler& scheduler, image::Images& images, Outcome& outcome) {
  const sigset_t awaited = job_signals();
  for (bool ending = false;;) {
    siginfo_t info;
    int signal = sigwaitinfo(&awaited, &info);
    if (signal == relay_signal()) {
      signal = info.si_value.sival_int;
    } else if (signal < 0 || !ends_job(signal) || info.si_code == SI_KERNEL) {
      continue;  // vmpirun has it too
    }
    const ExpectedEvent delivery(scheduler);
    if (ends_job(signal)) {
      if (std::exchange(ending, true)) continue;
      outcome.interrupted(signal);
    }
    images.signal_all(signal);
  }
}

/// Ends the process without unwinding: tearing down thousands of ranks would only take time.
[[noreturn]] void run_job(const HostCommand& command) {
  const Options options = parse_options(command.words);
  const Cores cores;
  Scheduler scheduler(lay_out(options, cores));
  Console console(options.tag_output);
  Outcome outcome(options.ranks, console);
  image::Images images(scheduler, program_of(command, options), outcome);
  api::Engine engine(scheduler);  // last, so that too many ranks are refused before this cost
  outcome.watch(engine, scheduler);
  console.on_broken_pipe = [] { relay(getpid(), SIGPIPE); };

  for (int rank = 0; rank < options.ranks; ++rank) {
    const vmpi_gate gate = engine.gate(rank);
    images.start(rank, {VMPI_AT_GATE, {gate.self, gate.entries}},
                 rank_environment(rank, options.ranks));
  }
  try {
    start_service_thread([&] { console.keep_time(); });
    start_service_thread([&] { forward_signals(scheduler, images, outcome); });
    start_service_thread([&] {
      const Verdict verdict = outcome.await();
      images.drain_output();
      console.exit(verdict.status, verdict.report);
    });
    scheduler.run(images.host());
  } catch (const std::exception& reason) {
    console.exit(status::failure, reason.what());
  }
  for (;;) pause();
}

}  // namespace
}  // namespace vmpi::launcher

int main(int argc, char** argv) {
  using namespace vmpi::launcher;
  try {
    run_job(HostCommand::from_arguments({argv, argv + argc}));
  } catch (const std::exception& reason) {
    return refuse(reason);
  }
}

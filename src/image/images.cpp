#include "image/images.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "image/kernel/delivery.hpp"
#include "image/kernel/ending.hpp"
#include "image/kernel/exec.hpp"
#include "image/loader/vdso.hpp"
#include "image/traps.hpp"

namespace vmpi::image {
namespace {

// How many of the kernel's mappings each rank can have. Throws if the program needs more.
std::size_t share_mappings(const Scheduler& scheduler, const Executable& executable,
                           const Strings& environment) {
  const long limit = std::stol(read_host_file("/proc/sys/vm/max_map_count"));
  const long ranks = scheduler.local_size();
  const long for_engine = 256 + 8 * scheduler.worker_count() + ranks / 64;
  const std::size_t share = std::max(limit - for_engine, 0L) / ranks;
  constexpr std::size_t ample = 128;
  if (share >= ample) return share;

  // Two for each file, and the stack.
  const std::size_t needed = 2 * count_objects(executable, environment) + 1;
  if (share >= needed) return share;
  throw std::runtime_error(fmt::format(
      "{} ranks of {} need {} memory mappings each, but vm.max_map_count is {}, enough for {}: "
      "raise it{} or run fewer ranks",
      ranks, executable.name, needed, limit, std::max(limit - for_engine, 0L) / needed,
      executable.interpreter ? ", link with -static-pie" : ""));
}

std::runtime_error cannot_run(const std::string& path, const CallError& error) {
  return std::runtime_error(fmt::format("cannot run {}: {}", path, error.explanation()));
}

}  // namespace

std::string why_unsupported() {
  if (!registers_are_switchable()) return "rank images need a processor with FSGSBASE and XSAVE";
  if (!Traps::available()) return "rank images need Syscall User Dispatch (Linux 5.11)";
  return {};
}

std::string why_not_an_image(const std::string& path) {
  try {
    return open_executable(AT_FDCWD, path, path, {}).unfit();
  } catch (const CallError& error) {
    throw cannot_run(path, error);
  }
}

struct Images::State {
  State(Scheduler& scheduler, Program program, Observer& observer)
      : executable(open_executable(AT_FDCWD, program.path, program.path, program.arguments)),
        environment(std::move(program.environment)),
        extra_environments(scheduler.job_size()),
        job(scheduler, observer, program.stack_limit),
        traps(scheduler.worker_count()) {
    if (!executable.unfit().empty()) throw CallError{ENOEXEC, executable.unfit()};
    job.mapping_share = share_mappings(scheduler, executable, environment);
    check_slots_are_free();
    map_vdso(job.slots.shared_page());
    image_address_limit = slots_limit;
    only = this;
  }

  static void run_first_thread(Fiber& fiber) {
    Thread& thread = Thread::of(fiber);
    if (!only->load(thread)) exit_process(thread, cannot_execute);
    resume(thread);
  }

  bool load(Thread& thread) {
    Strings own = std::move(extra_environments[thread.process.rank.id()]);
    own.insert(own.begin(), environment.begin(), environment.end());
    return replace_image(thread, executable, own);
  }

  static inline State* only = nullptr;

  Executable executable;
  Strings environment;
  std::vector<Strings> extra_environments;
  Job job;
  Traps traps;
};

Images::Images(Scheduler& scheduler, Program program, Observer& observer) {
  const std::string path = program.path;
  try {
    state_ = std::make_unique<State>(scheduler, std::move(program), observer);
  } catch (const CallError& error) {
    throw cannot_run(path, error);
  }
}

Images::~Images() = default;

void Images::start(int rank, const Gate& gate, std::vector<std::string> extra_environment) {
  Job& job = state_->job;
  state_->extra_environments[rank] = std::move(extra_environment);
  job.processes[rank] = std::make_unique<Process>(job, *job.scheduler.rank(rank), gate);
  Process& process = *job.processes[rank];
  const std::lock_guard lock(process.mutex);
  Thread::start(std::make_unique<Thread>(process, process.id), State::run_first_thread);
}

Host& Images::host() { return state_->traps; }

void Images::signal_all(int signal) {
  for (const std::unique_ptr<Process>& process : state_->job.processes) {
    if (!process) continue;
    const std::lock_guard lock(process->mutex);
    post_signal(*process, nullptr, signal_info(signal, SI_USER));
  }
}

void Images::drain_output() {
  for (const std::unique_ptr<Process>& process : state_->job.processes) {
    if (process) process->streams.drain();
  }
}

}  // namespace vmpi::image

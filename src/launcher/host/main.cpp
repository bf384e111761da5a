// vmpi-host: a job process. It runs ranks as images on its workers, with one MPI engine.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "api/engine.hpp"
#include "bootstrap/invitation.hpp"
#include "image/images.hpp"
#include "launcher/host/watcher.hpp"
#include "launcher/host_command.hpp"
#include "launcher/job/member.hpp"
#include "launcher/job/roster.hpp"
#include "launcher/job/threads.hpp"
#include "launcher/numbers.hpp"
#include "launcher/options.hpp"
#include "launcher/placement.hpp"
#include "launcher/process.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"
#include "runtime/cores.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {
namespace {

using bootstrap::ProcessManager;

[[noreturn]] void forward_signals(Scheduler& scheduler, image::Images& images, Member& member) {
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
      member.tell(report::Interrupted{signal});
    }
    images.signal_all(signal);
  }
}

/// Nothing can be allocated, so the cause cannot go by way of the console.
void end_plainly_when_out_of_memory() {
  static const std::terminate_handler otherwise = std::set_terminate([] {
    try {
      if (std::current_exception()) throw;
    } catch (const std::bad_alloc&) {
      static std::mutex first_only;
      first_only.lock();
      std::fputs(
          "vmpirun: out of memory: the job has reached vm.max_map_count or `ulimit -v`; "
          "raise it, or run fewer ranks\n",
          stderr);
      _exit(status::failure);
    } catch (...) {
      otherwise();
    }
    otherwise();
  });
}

class JobProcess {
 public:
  /// `manager` is null in a job of one process.
  JobProcess(const HostCommand& command, ProcessManager* manager)
      : command_(command), options_(parse_options(command.words)), manager_(manager) {
    if (manager == nullptr) {
      prepare(0, {options_.workers.value_or(cores_.count())});
    } else {
      join();
    }
  }

  [[noreturn]] void run();

 private:
  void join();
  Layout prepare(int process, const std::vector<int>& workers);
  [[nodiscard]] Terms terms() const;

  const HostCommand& command_;
  const Options options_;
  ProcessManager* manager_;
  Cores cores_;
  Roster roster_;
  Watcher watcher_;
  std::optional<Scheduler> scheduler_;
  std::optional<image::Images> images_;
  std::optional<api::Engine> engine_;
  std::optional<Network> network_;
};

Terms JobProcess::terms() const {
  const int count = manager_->process_count();
  if (options_.processes.value_or(count) != count) {
    throw Refusal(status::usage, fmt::format("--processes is {}, but the launcher started {}",
                                             *options_.processes, count));
  }
  return {{"program file", digest_of_file(command_.program)},
          {"number of ranks", std::to_string(options_.ranks.value_or(count))},
          {"option --balancer", options_.balance ? "auto" : "none"},
          {"option --barrier", name_of(options_.barrier)},
          {"option --stack-size", options_.stack_size ? format_size(*options_.stack_size) : ""},
          {"option --tag-output", options_.tag_output ? "on" : "off"}};
}

void JobProcess::join() {
  roster_ =
      meet(*manager_, options_.provider, options_.network_interface, [this] { return terms(); });
  const bool has_own_cores = cores_.keep_share(roster_.core_share, roster_.core_sharers);
  const int own_workers = options_.workers.value_or(cores_.count());
  std::vector<int> workers;
  for (const std::string& count :
       take_step(*manager_, [&] { return std::to_string(own_workers); })) {
    workers.push_back(std::stoi(count));
  }
  // Images come before the network, whose descriptors and limits ranks must not inherit.
  require_same("mapping", take_step(*manager_, [&] {
                 const Layout layout = prepare(manager_->process(), workers);
                 return digest(fmt::format("{} {}", fmt::join(layout.process_of, ","),
                                           fmt::join(layout.worker_of, ",")));
               }));
  if (!has_own_cores) scheduler_->note_shared_cores();
  if (!roster_.network.one_host) engine_->note_several_hosts();
  scheduler_->keep_running();

  roster_.network.writes = options_.barrier == BarrierMethod::writes;
  engine_->set_barrier_method(options_.barrier);
  network_.emplace(*manager_, own_workers, roster_.network);
}

Layout JobProcess::prepare(int process, const std::vector<int>& workers) {
  Layout layout =
      place_ranks(options_.mapping, options_.ranks.value_or(workers.size()), workers, process);
  layout.balance = options_.balance;
  layout.cores = &cores_;
  scheduler_.emplace(layout);

  image::Program program{command_.program, options_.command, common_environment(),
                         command_.stack_limit};
  add_preload(program.environment, command_.preload);
  images_.emplace(*scheduler_, std::move(program), watcher_);
  engine_.emplace(*scheduler_);  // last, so that too many ranks are refused before this cost
  return layout;
}

void JobProcess::run() {
  std::optional<Console> console;
  if (scheduler_->process() == 0) console.emplace(options_.tag_output);
  if (network_) network_->attach(*scheduler_, engine_->reader());
  const int ranks = scheduler_->job_size();
  for (int rank = 0; rank < ranks; ++rank) {
    if (scheduler_->rank(rank) == nullptr) continue;
    const vmpi_gate gate = engine_->gate(rank);
    std::vector<std::string> environment = rank_environment(rank, ranks);
    if (ranks > 1) environment.emplace_back(VMPI_UNCLAIMED_VARIABLE "=1");
    images_->start(rank, {VMPI_AT_GATE, {gate.self, gate.entries}}, std::move(environment));
  }

  Member member({.scheduler = *scheduler_,
                 .engine = *engine_,
                 .console = console ? &*console : nullptr,
                 .manager = manager_,
                 .network = network_ ? &*network_ : nullptr,
                 .hosts = roster_.hosts,
                 .signal_ranks = [this](int signal) { images_->signal_all(signal); },
                 .stop =
                     [this](int crashed_rank) {
                       images_->drain_output();
                       return watcher_.describe_crash_of(crashed_rank);
                     }});
  watcher_.report_to(member);
  end_plainly_when_out_of_memory();
  try {
    if (console) service_thread([&] { console->keep_time(); }).detach();
    service_thread([&] { forward_signals(*scheduler_, *images_, member); }).detach();
    scheduler_->run(images_->host());
  } catch (const std::exception& reason) {
    member.tell(report::Aborted{member.first_rank(), status::failure, reason.what()});
  }
  for (;;) pause();  // the member ends the process
}

}  // namespace
}  // namespace vmpi::launcher

int main(int argc, char** argv) {
  using namespace vmpi;
  using namespace vmpi::launcher;
  std::unique_ptr<ProcessManager> manager;
  try {
    const HostCommand command = HostCommand::from_arguments({argv, argv + argc});
    if (const auto invitation = bootstrap::find_invitation()) manager = accept(*invitation);
    if (manager && manager->process_count() == 1) std::exchange(manager, nullptr)->finish();
    JobProcess(command, manager.get()).run();
  } catch (const std::exception& reason) {
    return manager ? refuse_together(*manager, reason) : refuse(reason);
  }
}

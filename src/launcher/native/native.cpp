// Native mode: the process is one rank, and whichever of its threads calls MPI is the worker.
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "api/engine.hpp"
#include "launcher/job/member.hpp"
#include "launcher/job/roster.hpp"
#include "launcher/native/progress_thread.hpp"
#include "launcher/native/seat.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

BarrierMethod barrier_method() {
  const std::string name = variable("VMPI_BARRIER");
  const auto method = name.empty() ? default_barrier_method : find_barrier_method(name);
  if (method) return *method;
  throw Refusal(status::usage,
                fmt::format("VMPI_BARRIER takes {}, not {}", barrier_method_choices, quote(name)));
}

int usable_cpus() {
  cpu_set_t cpus{};
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

/// For another thread than the program's, which may hold the stream's lock for good.
std::string flush_standard_output(int /*crashed_rank*/) {
  if (ftrylockfile(stdout) == 0) {
    std::fflush(stdout);
    funlockfile(stdout);
  }
  return {};
}

class Process {
 public:
  Process() {
    engine_.on_init = [this] { join(); };
    engine_.on_finalize = [this] { part(); };
    abort_alone_from_now();
    if (scheduler_.process_count() > 1) return;
    scheduler_.on_idle = [this](bool stalled) {
      if (!stalled) return;
      end_alone(status::failure, "deadlock: rank 0 waits in " + engine_.describe_wait(0));
    };
  }

  [[nodiscard]] const vmpi_gate& gate() const { return gate_; }

  /// A rank that exits without MPI_Finalize stays until the job is over, since its messages may
  /// still be on their way, and so that the others can tell a deserter from a lost process.
  void linger() {
    if (getpid() != id_) return;  // a child of the program's
    if (member_) {
      std::fflush(nullptr);
      member_->exited(scheduler_.process(), exit_status_);
      for (;;) pause();
    }
  }

 private:
  void join() {
    or_end([this] { seat_.connect(); });
    if (seat_.manager() == nullptr && variable(VMPI_UNCLAIMED_VARIABLE) == "1") {
      end_alone(status::failure,
                "a wrapper started this program as a child of rank " + variable("VMPI_RANK") +
                    ", so it cannot join the job: start it with exec, or use vmpirun --native; to "
                    "run it alone, unset " VMPI_UNCLAIMED_VARIABLE);
    }
    if (scheduler_.process_count() == 1) return;
    bootstrap::ProcessManager& manager = *seat_.manager();
    Roster roster;
    try {
      roster = meet(manager, variable("VMPI_PROVIDER"), variable("VMPI_INTERFACE"), [] {
        return Terms{{"program file", digest_of_file("/proc/self/exe")},
                     {"option --barrier", name_of(barrier_method())}};
      });
      roster.network.interruptible = false;
      roster.network.writes = barrier_method() == BarrierMethod::writes;
      engine_.set_barrier_method(barrier_method());
      network_.emplace(manager, 1, roster.network);
    } catch (const std::exception& reason) {
      std::fflush(nullptr);
      std::_Exit(refuse_together(manager, reason));
    }
    if (roster.core_sharers > usable_cpus()) scheduler_.note_shared_cores();
    if (!roster.network.one_host) engine_.note_several_hosts();
    scheduler_.set_host(progress_);
    network_->attach(scheduler_, engine_.reader());
    member_.emplace(Member::Setting{.scheduler = scheduler_,
                                    .engine = engine_,
                                    .manager = &manager,
                                    .network = &*network_,
                                    .hosts = roster.hosts,
                                    .stop = flush_standard_output});
    progress_.start(engine_, *network_);
    on_exit([](int status, void* self) { static_cast<Process*>(self)->exit_status_ = status; },
            this);
  }

  void part() {
    if (network_) {
      progress_.stop();
      if (!network_->close()) {
        for (;;) pause();  // the member has heard of the failure too, and ends the process
      }
      member_.reset();
      scheduler_.worker(0).drop_port();
      network_.reset();
      abort_alone_from_now();
    }
    or_end([this] { seat_.finish(); });
  }

  void or_end(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::runtime_error& reason) {
      end_alone(status::failure, reason.what());
    }
  }

  void abort_alone_from_now() {
    engine_.on_abort = [this](int /*rank*/, int code, const std::string& reason) {
      end_alone(status::of_code(code), reason);
    };
  }

  /// For a rank that has no other to agree with: it is alone, or not between MPI_Init and
  /// MPI_Finalize.
  [[noreturn]] void end_alone(int status, const std::string& reason) {
    std::fflush(nullptr);
    announce(seat_.manager(), status, reason);
    std::_Exit(status);
  }

  pid_t id_ = getpid();
  int exit_status_ = 0;
  Seat seat_;
  Scheduler scheduler_{seat_.layout()};
  api::Engine engine_{scheduler_, api::Threads::kernel};
  vmpi_gate gate_ = engine_.gate(scheduler_.process());
  ProgressThread progress_;
  std::optional<Network> network_;
  std::optional<Member> member_;
};

// Never destroyed, because exit handlers and static destructors may call MPI.
Process* process = nullptr;

/// Runs after those, and before the destructors of libraries that were loaded later than this one.
[[gnu::destructor]] void linger() {
  if (process != nullptr) process->linger();
}

}  // namespace
}  // namespace vmpi::launcher

/// The stub calls this once.
extern "C" [[gnu::visibility("default")]] const vmpi_gate* vmpi_native_gate() {
  using namespace vmpi::launcher;
  speaker = "vmpi";
  try {
    process = new Process;
  } catch (const std::exception& reason) {
    std::fflush(nullptr);
    std::_Exit(refuse(reason));
  }
  return &process->gate();
}

#include "launcher/run/keeper.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <optional>
#include <system_error>

#include "bootstrap/invitation.hpp"
#include "launcher/job/threads.hpp"
#include "launcher/process.hpp"
#include "launcher/run/descendants.hpp"
#include "launcher/run/native_watch.hpp"
#include "launcher/run/pmi_service.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"
#include "transport/network.hpp"

namespace vmpi::launcher {
namespace {

/// A job process ends itself after `signal_grace`, unless it is stuck, on a full pipe for one.
constexpr std::chrono::seconds kill_delay = signal_grace + std::chrono::seconds(1);

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

class Keeper {
 public:
  explicit Keeper(const Job& job) : job_(job) {
    // A lone native rank keeps vmpirun's streams, since it may be a debugger that wants a terminal.
    if (native() && (job.processes > 1 || job.tag_output)) {
      watch_.emplace(job.processes, job.tag_output);
    }
    if (job.processes > 1) pmi_.emplace(job.processes, watch_ ? &*watch_ : nullptr);
  }

  int run(sigset_t mask);

 private:
  [[nodiscard]] bool native() const { return job_.kind == Job::Kind::native; }
  void start_all(const sigset_t& mask);
  void start(int index, const sigset_t& mask);
  void wait(const sigset_t& awaited);
  void reap();
  void forward(int signal);
  void clean_up();

  const Job& job_;
  std::optional<NativeWatch> watch_;
  std::optional<PmiService> pmi_;
  rlimit descriptors_{};          // as vmpirun was started with
  std::map<pid_t, int> running_;  // to the index in the job
  std::optional<int> status_;
  std::atomic<bool> judged_{false};
  int ending_signal_ = 0;
};

int Keeper::run(sigset_t mask) {
  prctl(PR_SET_NAME, "vmpi-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  sigset_t awaited = job_signals();
  // A host must not die of a signal that comes before it is ready for it.
  if (!native()) sigorset(&mask, &mask, &awaited);
  sigfillset(&awaited);
  for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, stop);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);

  try {
    start_all(mask);
    while (!status_) wait(awaited);
  } catch (const std::exception& reason) {
    status_ = refuse(reason);
  }
  clean_up();
  return *status_;
}

void Keeper::start_all(const sigset_t& mask) {
  getrlimit(RLIMIT_NOFILE, &descriptors_);
  const rlimit all{descriptors_.rlim_max, descriptors_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &all);
  for (int index = 0; index < job_.processes; ++index) start(index, mask);

  // Threads only now that there is nothing left to fork.
  if (pmi_) pmi_->start();
  if (!watch_) return;
  const auto on_verdict = [this] {
    judged_ = true;
    kill(getpid(), SIGCHLD);
  };
  watch_->start(on_verdict, [] { relay(getpid(), SIGPIPE); });
}

void Keeper::start(int index, const sigset_t& mask) {
  std::vector<std::string> environment = job_.environment;
  if (native()) {
    std::ranges::move(rank_environment(index, job_.processes), std::back_inserter(environment));
  }
  const int socket = pmi_ ? pmi_->open_socket() : -1;
  if (pmi_)
    environment.push_back(bootstrap::invitation_from_vmpirun(socket, index, job_.processes));
  const int output = watch_ ? watch_->open_stream(index, false) : -1;
  const int errors = watch_ && !watch_->streams_are_one() ? watch_->open_stream(index, true) : -1;

  const pid_t child = fork_tied(SIGKILL);
  if (child == 0) {
    if (pmi_) fcntl(socket, F_SETFD, 0);
    if (watch_) {
      if (index > 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(output, STDOUT_FILENO);
      dup2(errors >= 0 ? errors : output, STDERR_FILENO);
    }
    setrlimit(RLIMIT_NOFILE, &descriptors_);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execute(job_, environment);
  }
  running_[child] = index;
  for (const int theirs : {socket, output, errors}) {
    if (theirs >= 0) close(theirs);
  }
}

void Keeper::wait(const sigset_t& awaited) {
  siginfo_t info;
  const int signal = sigwaitinfo(&awaited, &info);
  if (signal == SIGCHLD) {
    reap();
  } else if (signal == SIGALRM && ending_signal_ != 0) {
    status_ = status::killed_by(ending_signal_);
  } else if (signal == relay_signal() && info.si_code == SI_QUEUE) {
    forward(info.si_value.sival_int);
  } else if (signal == relay_signal()) {
    status_ = status::failure;  // vmpirun has died
  }
  if (judged_.exchange(false)) {
    clean_up();
    // On a thread, so that a reader that is stuck cannot make this one deaf to signals.
    service_thread([this] { watch_->exit(); }).detach();
  }
}

void Keeper::reap() {
  int wait_status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
    const auto process = running_.extract(child);
    if (!process) continue;
    if (native() || WIFSIGNALED(wait_status)) remove_network_files(child);
    if (watch_) {
      watch_->ended(process.mapped(), wait_status);
    } else if (!status_) {
      const std::string name =
          job_.processes > 1 ? fmt::format("job process {}", process.mapped()) : job_.only_name;
      const int result = note_end(name, child, wait_status, ending_signal_);
      if (result != 0 || running_.empty()) status_ = result;
    }
  }
}

void Keeper::forward(int signal) {
  if (signal == terminal_interrupt) {
    if (job_.processes == 1) return;  // to gdb it means "stop"
    signal = SIGINT;
  } else {
    for (const auto& [child, index] : running_) {
      native() ? static_cast<void>(kill(child, signal)) : relay(child, signal);
    }
  }
  if (ends_job(signal) && ending_signal_ == 0) {
    ending_signal_ = signal;
    if (watch_) watch_->outcome().note(report::Interrupted{signal});
    alarm(kill_delay.count());
  }
}

void Keeper::clean_up() {
  for (const pid_t killed : kill_descendants()) remove_network_files(killed);
  running_.clear();
}

}  // namespace

void keep(const Job& job, sigset_t mask) {
  Keeper keeper(job);  // never destroyed, since its threads use it to the end
  _exit(keeper.run(mask));
}

pid_t fork_tied(int death_signal) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, death_signal);
    if (getppid() != parent) _exit(status::failure);
  }
  return child;
}

void execute(const Job& job, const std::vector<std::string>& environment) {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = job.stack_limit;
  setrlimit(RLIMIT_STACK, &stack);
  execve(job.path.c_str(), c_strings(job.arguments).data(), c_strings(environment).data());
  say(fmt::format("cannot run {}: {}", job.path, describe_errno(errno)));
  _exit(status::not_executable);
}

int note_end(std::string_view name, pid_t child, int wait_status, int expected_signal) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const std::string report = describe_death(fmt::format("{} (pid {})", name, child), signal);
  if (signal != expected_signal && !report.empty()) say(report);
  return status::killed_by(signal);
}

}  // namespace vmpi::launcher

#include "launcher/run/supervisor.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <system_error>

#include "launcher/run/descendants.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

/// A job process ends itself after `signal_grace`, unless it is stuck, on a full pipe for one.
constexpr std::chrono::seconds kill_delay = signal_grace + std::chrono::seconds(1);

/// Forks a child that gets `death_signal` when this process dies.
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

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t start(const JobProcess& process, const sigset_t& mask) {
  if (const pid_t child = fork_tied(SIGKILL); child != 0) return child;
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = process.stack_limit;
  setrlimit(RLIMIT_STACK, &stack);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execve(process.path.c_str(), c_strings(process.arguments).data(),
         c_strings(process.environment).data());
  say(fmt::format("cannot run {}: {}", process.path, describe_errno(errno)));
  _exit(status::not_executable);
}

int exit_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? status::killed_by(WTERMSIG(wait_status))
                                  : WEXITSTATUS(wait_status);
}

void report_death(std::string_view name, pid_t process, int signal) {
  // Whoever pressed Ctrl-C or closed the pipe knows, and shells say nothing either.
  if (signal == SIGINT || signal == SIGPIPE) return;
  say(fmt::format("{} (pid {}) was killed by {}{}", name, process, describe_signal(signal),
                  signal == SIGKILL ? "; the machine or cgroup may be out of memory" : ""));
}

class Keeper {
 public:
  explicit Keeper(const Job& job) : job_(job) {}

  /// `mask` is the signal mask that vmpirun was started with.
  int run(sigset_t mask) {
    prctl(PR_SET_NAME, "vmpi-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigset_t awaited = job_signals();
    // A host must not die of a signal that comes before it is ready for it.
    if (!job_.native) sigorset(&mask, &mask, &awaited);
    sigfillset(&awaited);
    for (const int stop : {SIGTSTP, SIGTTIN, SIGTTOU}) sigdelset(&awaited, stop);
    sigprocmask(SIG_BLOCK, &awaited, nullptr);

    for (const JobProcess& process : job_.processes) running_[start(process, mask)] = &process;
    while (!running_.empty() && status_ == 0) {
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
    }
    kill_descendants();
    return status_;
  }

 private:
  void reap() {
    int wait_status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
      const auto process = running_.extract(child);
      if (!process || status_ != 0) continue;
      status_ = exit_status(wait_status);
      if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != ending_signal_) {
        report_death(process.mapped()->name, child, WTERMSIG(wait_status));
      }
    }
  }

  void forward(int signal) {
    for (const auto& [child, process] : running_) {
      if (job_.native) {
        kill(child, signal);
      } else {
        relay(child, signal);
      }
    }
    if (ends_job(signal) && ending_signal_ == 0) {
      ending_signal_ = signal;
      alarm(kill_delay.count());
    }
  }

  const Job& job_;
  std::map<pid_t, const JobProcess*> running_;
  int status_ = 0;
  int ending_signal_ = 0;
};

bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void die_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  std::signal(signal, SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
  raise(signal);
}

}  // namespace

int supervise(const Job& job) {
  std::signal(SIGCHLD, SIG_DFL);  // ignored, it would discard the children's statuses
  sigset_t awaited = job_signals();
  sigaddset(&awaited, SIGCHLD);
  if (is_ignored(SIGHUP)) sigdelset(&awaited, SIGHUP);  // nohup
  sigset_t original_mask;
  sigprocmask(SIG_BLOCK, &awaited, &original_mask);

  const pid_t keeper = fork_tied(relay_signal());
  if (keeper == 0) _exit(Keeper(job).run(original_mask));

  int ending_signal = 0;
  int wait_status = 0;
  while (waitpid(keeper, &wait_status, WNOHANG) == 0) {
    siginfo_t info;
    const int signal = sigwaitinfo(&awaited, &info);
    if (signal < 0 || signal == SIGCHLD || signal == relay_signal()) continue;
    if (ends_job(signal) && ending_signal == 0) ending_signal = signal;
    // The terminal has sent its Ctrl-C to a native program too, and to gdb it means "stop".
    if (!(job.native && signal == SIGINT && info.si_code == SI_KERNEL)) relay(keeper, signal);
  }

  if (WIFSIGNALED(wait_status)) report_death("vmpi-keeper", keeper, WTERMSIG(wait_status));
  const int result = exit_status(wait_status);
  // SIGQUIT would dump a core of vmpirun's, which is of no use.
  if (ending_signal != 0 && ending_signal != SIGQUIT &&
      result == status::killed_by(ending_signal)) {
    die_of(ending_signal);
  }
  return result;
}

}  // namespace vmpi::launcher

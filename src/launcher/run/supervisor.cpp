#include "launcher/run/supervisor.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "launcher/run/keeper.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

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
  if (job.kind == Job::Kind::in_place) execute(job, job.environment);
  std::signal(SIGCHLD, SIG_DFL);  // ignored, it would discard the children's statuses
  sigset_t awaited = job_signals();
  sigaddset(&awaited, SIGCHLD);
  if (is_ignored(SIGHUP)) sigdelset(&awaited, SIGHUP);  // nohup
  sigset_t original_mask;
  sigprocmask(SIG_BLOCK, &awaited, &original_mask);

  const pid_t keeper = fork_tied(relay_signal());
  if (keeper == 0) keep(job, original_mask);

  int ending_signal = 0;
  int wait_status = 0;
  while (waitpid(keeper, &wait_status, WNOHANG) == 0) {
    siginfo_t info;
    const int signal = sigwaitinfo(&awaited, &info);
    if (signal < 0 || signal == SIGCHLD || signal == relay_signal()) continue;
    if (ends_job(signal) && ending_signal == 0) ending_signal = signal;
    const bool typed = signal == SIGINT && info.si_code == SI_KERNEL;
    relay(keeper, typed && job.kind == Job::Kind::native ? terminal_interrupt : signal);
  }

  const int result = note_end("vmpi-keeper", keeper, wait_status, 0);
  // SIGQUIT would dump a core of vmpirun's, which is of no use.
  if (ending_signal != 0 && ending_signal != SIGQUIT &&
      result == status::killed_by(ending_signal)) {
    die_of(ending_signal);
  }
  return result;
}

}  // namespace vmpi::launcher

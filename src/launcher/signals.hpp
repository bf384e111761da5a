// How a signal sent to vmpirun reaches the ranks.
//
// All of a job's processes stay in vmpirun's process group, so that rank 0 may read the terminal.
// A signal to the group therefore reaches each of them. For ranks to get it once, only vmpirun
// acts on it, and passes it down as the value of `relay_signal`.
#pragma once

#include <array>
#include <chrono>
#include <csignal>

namespace vmpi::launcher {

inline constexpr std::array forwarded_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

constexpr bool ends_job(int signal) {
  return signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM;
}

/// How long ranks have to handle a signal that ends the job.
inline constexpr std::chrono::seconds signal_grace{2};

inline int relay_signal() { return SIGRTMAX - 1; }

inline void relay(pid_t process, int signal) {
  sigqueue(process, relay_signal(), sigval{.sival_int = signal});
}

/// Relayed for a Ctrl-C that native ranks have had from the terminal already.
inline constexpr int terminal_interrupt = -SIGINT;

/// The forwarded signals and the relay.
inline sigset_t job_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : forwarded_signals) sigaddset(&set, signal);
  sigaddset(&set, relay_signal());
  return set;
}

}  // namespace vmpi::launcher

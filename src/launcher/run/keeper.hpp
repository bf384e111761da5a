#pragma once

#include <sys/types.h>

#include <csignal>
#include <string_view>

#include "launcher/run/job.hpp"

namespace vmpi::launcher {

/// The life of the keeper. `mask` is the signal mask that vmpirun was started with.
[[noreturn]] void keep(const Job& job, sigset_t mask);

/// Forks a child that gets `death_signal` when this process dies.
pid_t fork_tied(int death_signal);

/// Replaces this process with one of the job's.
[[noreturn]] void execute(const Job& job, const std::vector<std::string>& environment);

/// The exit status for a child that has ended. Says so if a signal other than `expected_signal`
/// killed it.
int note_end(std::string_view name, pid_t child, int wait_status, int expected_signal);

}  // namespace vmpi::launcher

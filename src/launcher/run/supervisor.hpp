// Starts a job's processes, passes signals to them, and leaves none behind.
//
// vmpirun forks a *keeper*, which is the parent of the job's processes and adopts their orphans.
// So someone is left to clean up when vmpirun gets SIGKILL; and children that vmpirun inherited,
// such as the `tee` of `vmpirun ... > >(tee log)`, are not taken for part of the job.
#pragma once

#include "launcher/run/job.hpp"

namespace vmpi::launcher {

/// Runs the job, and returns the exit status of its first process to fail, or zero. If a signal to
/// this process ended the job, this process dies of it, as shells expect.
int supervise(const Job& job);

}  // namespace vmpi::launcher

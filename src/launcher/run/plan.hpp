// From the command line to the processes that make up the job.
#pragma once

#include <string>
#include <vector>

#include "launcher/options.hpp"
#include "launcher/run/supervisor.hpp"

namespace vmpi::launcher {

/// Finds and checks the program, and chooses between images and native mode. `words` is the
/// command line that `options` came from. Throws a Refusal.
Job plan_job(const Options& options, const std::vector<std::string>& words);

}  // namespace vmpi::launcher

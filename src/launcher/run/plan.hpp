// From the command line to the processes that make up the job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bootstrap/invitation.hpp"
#include "launcher/options.hpp"
#include "launcher/run/job.hpp"

namespace vmpi::launcher {

/// Finds and checks the program, and chooses between images and native mode. `words` is the
/// command line that `options` came from. `task` is there if another launcher started this vmpirun
/// as one of several. Throws a Refusal.
Job plan_job(const Options& options, const std::vector<std::string>& words,
             const std::optional<bootstrap::Invitation>& task);

}  // namespace vmpi::launcher

#pragma once

#include <sys/types.h>

#include <vector>

namespace vmpi::launcher {

/// Kills and reaps every descendant of this process, which must be a child subreaper.
/// Returns their ids.
std::vector<pid_t> kill_descendants();

}  // namespace vmpi::launcher

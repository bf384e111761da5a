#pragma once

namespace vmpi::launcher {

/// Kills and reaps every descendant of this process, which must be a child subreaper.
void kill_descendants();

}  // namespace vmpi::launcher

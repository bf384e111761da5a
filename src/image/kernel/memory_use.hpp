// A rank's memory use. The kernel has figures only for the whole job; programs sum theirs over
// ranks, so each is told the mean.
#pragma once

#include <optional>
#include <string>

namespace vmpi::image {

/// The job's /proc/self/`entry`, with the amounts of memory in it divided among `ranks`.
/// Nothing unless the entry is `stat`, `statm` or `status`.
std::optional<std::string> read_memory_use(const std::string& entry, int ranks);

}  // namespace vmpi::image

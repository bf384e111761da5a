// --hosts: vmpi has no remote launcher, so it has one that the cluster has start vmpirun there.
#pragma once

#include <string>
#include <vector>

#include "launcher/options.hpp"

namespace vmpi::launcher {

/// The command that starts `tasks` copies of vmpirun on the hosts, with `words` but for --hosts.
/// Throws a Refusal if there is no launcher.
std::vector<std::string> handover_command(const Options& options, int tasks,
                                          const std::vector<std::string>& words);

}  // namespace vmpi::launcher

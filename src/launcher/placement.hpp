#pragma once

#include <string>
#include <vector>

#include "runtime/scheduler.hpp"

namespace vmpi::launcher {

/// The layout of `process`, in a job whose processes have so many `workers` each. `mapping` is
/// "block", "cyclic" or a file. Every process gets a rank, or else this throws a Refusal.
Layout place_ranks(const std::string& mapping, int ranks, const std::vector<int>& workers,
                   int process);

/// Throws a Refusal if there are more processes than ranks.
void require_enough_ranks(int ranks, int processes);

}  // namespace vmpi::launcher

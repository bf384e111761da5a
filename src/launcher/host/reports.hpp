// The messages that take more than a line.
#pragma once

#include <string>
#include <vector>

#include "image/images.hpp"

namespace vmpi::launcher {

/// Whether the fault was in vmpi's own code, whose state can then no longer be trusted.
bool in_engine(const image::Crash& crash);

/// The signal and a backtrace. Slow, and needs more stack than a fiber has.
std::string describe_crash(int rank, const image::Crash& crash);

struct Wait {
  int rank = 0;
  std::string what;  ///< empty if the rank is not in MPI
};

/// A line for each rank, or run of ranks that wait for the same. Stays short however many wait.
std::string describe_waits(const std::vector<Wait>& waits);

}  // namespace vmpi::launcher

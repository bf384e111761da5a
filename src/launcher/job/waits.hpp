#pragma once

#include <string>
#include <vector>

#include "launcher/job/messages.hpp"

namespace vmpi::launcher {

/// A line for each rank, or run of ranks that wait for the same. Stays short however many wait.
std::string describe_waits(const std::vector<Wait>& waits);

}  // namespace vmpi::launcher

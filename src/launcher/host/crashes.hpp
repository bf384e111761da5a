#pragma once

#include <string>

#include "image/images.hpp"

namespace vmpi::launcher {

/// Whether the fault was in vmpi's own code, whose state can then no longer be trusted.
bool in_engine(const image::Crash& crash);

/// The signal and a backtrace. Slow, and needs more stack than a fiber has.
std::string describe_crash(int rank, const image::Crash& crash);

}  // namespace vmpi::launcher

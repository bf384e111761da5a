#pragma once

#include <chrono>

namespace vmpi {

/// CLOCK_MONOTONIC. Reading it touches no thread-local state, so fast paths may.
using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = Clock::duration;

}  // namespace vmpi

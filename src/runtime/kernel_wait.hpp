// How a worker sleeps in the kernel without making its wakers pay for a fence.
#pragma once

#include <atomic>
#include <cstdint>

#include "support/clock.hpp"

namespace vmpi {

/// Call once before `fence_all_threads`. It is much quicker while the process has one thread.
void prepare_fences();

/// Acts as if every running thread of the process had executed a full memory fence.
void fence_all_threads();

/// Sleeps while `word` is not zero, until `deadline` at the latest. May return early.
void sleep_while_set(std::atomic<std::uint32_t>& word, Time deadline);

void wake_sleeper(std::atomic<std::uint32_t>& word);

}  // namespace vmpi

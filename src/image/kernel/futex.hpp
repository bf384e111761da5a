// Futexes in a rank's private memory. Threads that wait on them are parked fibers.
#pragma once

#include <cstdint>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

inline constexpr std::uint32_t any_bits = ~std::uint32_t{0};

/// One attempt at FUTEX_WAIT_BITSET, with the thread's timeout.
long futex_wait(Thread& thread, Address address, std::uint32_t expected, std::uint32_t bits);

// These two need the process's mutex, and return how many threads they found.
int futex_wake(Process& process, Address address, int most, std::uint32_t bits = any_bits);
int futex_requeue(Process& process, Address from, Address to, int most);

/// Tells those who wait for the thread to end, or for a robust mutex that it holds.
void release_futexes(Thread& thread);

}  // namespace vmpi::image

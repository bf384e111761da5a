#pragma once

#include <sched.h>

#include <csignal>
#include <functional>

namespace vmpi::image {

/// Ends a `vmpi_interruptible_call`, and has a worker attend. Debuggers pass it silently.
inline constexpr int interrupt_signal = SIGURG;

/// Runs `body` on a new detached thread, on any of `cpus`, that takes no signal but
/// `interrupt_signal`. Throws ENOMEM if there can be no more threads.
void start_helper_thread(const cpu_set_t& cpus, std::function<void()> body);

}  // namespace vmpi::image

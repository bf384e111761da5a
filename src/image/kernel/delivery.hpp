// The way back from the engine to a rank's own code, by way of its signal handlers.
#pragma once

#include <csignal>

namespace vmpi::image {

struct Thread;

/// Attends to the worker, delivers the signals that are due and resumes the program. May suspend.
[[noreturn]] void resume(Thread& thread);

/// Has the program's handler deal with a fault of its own, or else ends the rank.
void deliver_fault(Thread& thread, const siginfo_t& info);

/// Undoes the delivery whose frame is at the thread's stack pointer. False if there is none.
[[nodiscard]] bool return_from_handler(Thread& thread);

}  // namespace vmpi::image

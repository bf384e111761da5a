#pragma once

namespace vmpi::image {

struct Thread;

/// Carries out the system call in the thread's registers, and leaves its result there. May suspend.
void serve_call(Thread& thread);

}  // namespace vmpi::image

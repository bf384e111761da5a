// How threads and ranks end. Nothing on a kernel stack is unwound, so callers hold nothing.
#pragma once

#include "image/kernel/thread.hpp"

namespace vmpi::image {

[[noreturn]] void exit_thread(Thread& thread, int status);
[[noreturn]] void exit_process(Thread& thread, int status);
[[noreturn]] void crash(Thread& thread, int signal, Address fault_address = 0);

/// Has the process's other threads end soon. False if one of them got there first.
[[nodiscard]] bool stop_other_threads(Thread& thread);

/// Frees a thread whose fiber has finished. After the last one, the rank has ended.
void bury(Thread& thread);

}  // namespace vmpi::image

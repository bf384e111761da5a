#pragma once

#include "image/kernel/thread.hpp"

namespace vmpi::image {

/// What `process` would give a new program.
Surroundings surroundings_of(const Process& process, const Strings& environment);

/// Resets what does not outlive an execve, memory and descriptors aside.
void forget_program(Thread& thread);

/// Loads a program in place of the one that the process's only thread was running, and sets the
/// thread's registers to start it. False, with a notice to the user, if the slot is now useless.
[[nodiscard]] bool replace_image(Thread& thread, const Executable& executable,
                                 const Strings& environment);

/// The exit status of a rank whose program could not be loaded, as shells have it.
inline constexpr int cannot_execute = 126;

}  // namespace vmpi::image

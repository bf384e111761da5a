// A rank's children are real processes, which run untrapped with the rank's state made real.
#pragma once

#include <cstdint>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

/// The arguments of clone(2).
struct Clone {
  std::uint64_t flags = 0;
  Address stack = 0;
  Address parent_id_at = 0;
  Address child_id_at = 0;
};

/// Starts a child that returns from the thread's system call. Both functions return its pid.
int spawn_copy(Thread& thread, const Clone& request);

/// Starts a child that runs a program, or throws the error that execve gave.
int spawn_program(Thread& thread, const std::string& path, const Strings& arguments,
                  const Strings& environment);

}  // namespace vmpi::image

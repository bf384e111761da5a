// What assembly.S defines.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

extern "C" {

/// Loads a gregset_t, the `features` of an XSAVE area and a thread pointer, and so never returns.
[[noreturn]] void vmpi_resume_user(const void* general, const void* extended,
                                   std::uintptr_t thread_pointer, std::uint32_t features);

/// Abandons the current stack.
[[noreturn]] void vmpi_run_on_stack(void* argument, void (*function)(void*), void* top);

/// A memcpy that returns false after a fault, provided that the fault's handler continues at
/// `vmpi_copy_failed` when it finds `vmpi_copy_instruction`.
bool vmpi_copy(std::uintptr_t to, std::uintptr_t from, std::size_t bytes);
extern const char vmpi_copy_instruction[];
extern const char vmpi_copy_failed[];

/// A system call that SA_RESTART does not restart, provided that a handler that finds the program
/// counter between the two labels continues at `vmpi_interrupted`. Not made once `cancelled`.
long vmpi_interruptible_call(long number, const std::uint64_t* arguments,
                             const std::atomic<bool>* cancelled);
extern const char vmpi_interruptible_begin[];
extern const char vmpi_interruptible_end[];
extern const char vmpi_interrupted[];

/// clone(2). The child calls `child`, which must not return, below the parent's frames.
long vmpi_clone(std::uint64_t flags, std::uintptr_t parent_tid, std::uintptr_t child_tid,
                void (*child)(void*), void* argument);
}

#include "image/kernel/ending.hpp"

#include <sys/mman.h>

#include "image/kernel/futex.hpp"

namespace vmpi::image {
namespace {

// The size of the stack that the fault ran off, or zero if it is no such fault.
std::size_t overflowed_stack(const Regions& regions, Address fault, Address stack_pointer) {
  const std::optional<Region> guard = regions.from(fault);
  if (!guard || guard->protection != PROT_NONE) return 0;
  const std::optional<Region> stack = regions.from(guard->end);
  // The stack pointer has gone into the guard, or a push was about to take it there.
  const bool by_stack_pointer = stack_pointer + page_size >= regions.start_of(fault) &&
                                stack_pointer < guard->end + page_size;
  const bool adjacent = stack && (stack->protection & PROT_WRITE) != 0;
  return by_stack_pointer && adjacent ? stack->end - guard->end : 0;
}

Crash describe_crash(const Thread& thread, int signal, Address fault_address) {
  const Regions regions = thread.process.memory.regions();
  Crash report;
  report.signal = signal;
  report.fault_address = fault_address;
  report.registers = thread.registers.in_dwarf_order();
  if (signal == SIGSEGV) {
    report.stack_size = overflowed_stack(regions, fault_address, thread.registers[REG_RSP]);
    report.stack_overflow = report.stack_size != 0;
  }
  for (const auto& [begin, region] : regions) {
    if (region.path) report.files.push_back({begin, region.end, region.offset, *region.path});
  }
  return report;
}

// The engine moves a message on whichever rank comes second, so the buffer may be another's.
void report_crash(const Thread& thread, int signal, Address fault_address) {
  const Process& process = thread.process;
  Crash report = describe_crash(thread, signal, fault_address);
  const Process* owner = process.job.owner_of(fault_address);
  if (thread.registers[REG_RIP] < slots_limit || owner == nullptr) owner = &process;
  if (owner != &process) report.met_by = process.rank.id();
  process.job.observer.crashed(owner->rank.id(), report);
}

void end_process(Process& process) {
  for (const auto& [fd, entry] : process.descriptors.table()) process.close_descriptor(fd);
  process.streams.drain();
  std::unique_lock lock(process.mutex);
  process.timers.clear();
  process.working_directory.reset();
  lock.unlock();
  if (!process.crashed) process.job.observer.exited(process.rank.id(), process.exit_status);
}

}  // namespace

bool stop_other_threads(Thread& thread) {
  Process& process = thread.process;
  const std::lock_guard lock(process.mutex);
  if (process.survivor != nullptr) return process.survivor == &thread;
  process.survivor = &thread;
  for (Thread* other : process.threads) {
    if (other != &thread) other->fiber->stop();
  }
  return true;
}

void exit_thread(Thread& thread, int status) {
  Process& process = thread.process;
  {
    const std::lock_guard lock(process.mutex);
    if (thread.id == process.id && process.survivor == nullptr) process.exit_status = status & 0xff;
  }
  release_futexes(thread);
  thread.fiber->finish();
}

void exit_process(Thread& thread, int status) {
  if (stop_other_threads(thread)) thread.process.exit_status = status & 0xff;
  release_futexes(thread);
  thread.fiber->finish();
}

void crash(Thread& thread, int signal, Address fault_address) {
  Process& process = thread.process;
  if (stop_other_threads(thread)) {
    process.crashed = true;
    process.streams.drain();
    report_crash(thread, signal, fault_address);
  }
  thread.fiber->finish();
}

void bury(Thread& thread) {
  const std::unique_ptr<Thread> owned(&thread);
  Process& process = thread.process;
  std::unique_lock lock(process.mutex);
  std::erase(process.threads, &thread);
  std::erase(process.futex_waiters, &thread);
  process.ended_threads_time += thread.fiber->sampled_run_time();
  offer_pending_signals(process);
  const bool last = process.threads.empty();
  if (process.threads.size() == 1 && process.threads.front() == process.survivor) {
    process.survivor->fiber->wake();
  }
  lock.unlock();
  thread.end_wait();
  if (last) end_process(process);
}

}  // namespace vmpi::image

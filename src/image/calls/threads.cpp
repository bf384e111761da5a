#include <asm/prctl.h>
#include <linux/futex.h>

#include "image/calls/calls.hpp"
#include "image/calls/durations.hpp"
#include "image/kernel/delivery.hpp"
#include "image/kernel/ending.hpp"
#include "image/kernel/futex.hpp"
#include "image/kernel/spawn.hpp"

namespace vmpi::image {
namespace {

constexpr std::uint64_t id_flags = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
constexpr std::uint64_t thread_flags =
    CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;

long start_thread(Thread& parent, const Clone& request, Address thread_pointer) {
  constexpr std::uint64_t optional = id_flags | CLONE_SETTLS | CLONE_SYSVSEM | CLONE_DETACHED;
  require((request.flags & ~optional) == thread_flags && request.stack != 0, EINVAL);
  require(thread_pointer < slots_limit, EPERM);
  Process& process = parent.process;
  const int id = process.job.new_thread_id();
  auto child = std::make_unique<Thread>(process, id);
  child->registers = parent.registers;
  child->registers[REG_RAX] = 0;
  child->registers[REG_RSP] = request.stack;
  child->signals.blocked = parent.signals.blocked;
  if ((request.flags & CLONE_SETTLS) != 0) child->registers.thread_pointer = thread_pointer;
  if ((request.flags & CLONE_PARENT_SETTID) != 0) User<int>(request.parent_id_at).try_write(id);
  if ((request.flags & CLONE_CHILD_SETTID) != 0) User<int>(request.child_id_at).try_write(id);
  if ((request.flags & CLONE_CHILD_CLEARTID) != 0) child->clear_id_at = request.child_id_at;

  const std::lock_guard lock(process.mutex);
  require(process.survivor == nullptr, EAGAIN);
  child->name = parent.name;
  Thread::start(std::move(child), [](Fiber& fiber) { resume(Thread::of(fiber)); });
  return id;
}

// A futex that another rank or process can see is the real kernel's.
long shared_futex(Thread& thread, int command) {
  const Arguments arguments = thread.registers.call_arguments();
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return host_call(SYS_futex, arguments);
  return thread.offload({SYS_futex, arguments},
                        arguments[3] != 0 ? Restart::never : Restart::if_asked);
}

}  // namespace

long sys_clone(Thread& thread, std::uint64_t flags, Address stack, Address parent_id_at,
               Address child_id_at, Address thread_pointer) {
  const Clone request{flags, stack, parent_id_at, child_id_at};
  if ((flags & CLONE_THREAD) != 0) return start_thread(thread, request, thread_pointer);
  // Anything else would share with the child what is the whole job's.
  const std::uint64_t kind = flags & ~id_flags;
  require(kind == SIGCHLD || kind == (CLONE_VM | CLONE_VFORK | SIGCHLD), EINVAL);
  return spawn_copy(thread, request);
}

long sys_exit(Thread& thread, int status) { exit_thread(thread, status); }

long sys_exit_group(Thread& thread, int status) { exit_process(thread, status); }

long sys_gettid(Thread& thread) { return thread.id; }

long sys_set_tid_address(Thread& thread, Address address) {
  thread.clear_id_at = address;
  return thread.id;
}

long sys_set_robust_list(Thread& thread, Address head) {
  thread.robust_list = head;
  return 0;
}

long sys_arch_prctl(Thread& thread, int operation, Address address) {
  if (operation == ARCH_GET_FS) {
    User<Address>(address).write(thread.registers.thread_pointer);
    return 0;
  }
  // The engine has `gs`, and the rest concern the worker's whole thread.
  if (operation != ARCH_SET_FS) return -EINVAL;
  require(address < slots_limit, EPERM);
  thread.registers.thread_pointer = address;
  return 0;
}

long sys_sched_yield(Thread& thread) {
  thread.fiber->yield_after_poll();
  return 0;
}

long sys_futex(Thread& thread, Address address, int operation, std::uint32_t value, Address fourth,
               Address other, std::uint32_t sixth) {
  Process& process = thread.process;
  const int command = operation & FUTEX_CMD_MASK;
  const bool with_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  const bool waits = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
  const bool requeues = command == FUTEX_REQUEUE || command == FUTEX_CMP_REQUEUE;
  if (!waits && !requeues && command != FUTEX_WAKE && !with_bits) return -ENOSYS;
  const std::uint32_t bits = with_bits ? sixth : any_bits;
  require(address % sizeof value == 0 && bits != 0, EINVAL);
  const bool queued = thread.futex.address != 0;
  if ((operation & FUTEX_PRIVATE_FLAG) == 0 && !queued && !process.memory.is_private(address)) {
    return shared_futex(thread, command);
  }

  if (waits) {
    const User<timespec> timeout(fourth);
    const int clock = (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    if (with_bits) start_timeout_at(thread, timeout, clock);
    start_timeout(thread, timeout);
    return futex_wait(thread, address, value, bits);
  }
  const std::lock_guard lock(process.mutex);
  if (!requeues) return futex_wake(process, address, std::max(static_cast<int>(value), 1), bits);
  if (command == FUTEX_CMP_REQUEUE && User<std::uint32_t>(address).read() != sixth) return -EAGAIN;
  const int woken = futex_wake(process, address, static_cast<int>(value));
  return woken + futex_requeue(process, address, other, static_cast<int>(fourth));
}

}  // namespace vmpi::image

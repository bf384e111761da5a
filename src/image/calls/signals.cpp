#include <climits>

#include "image/calls/calls.hpp"
#include "image/calls/durations.hpp"
#include "image/kernel/delivery.hpp"
#include "image/kernel/ending.hpp"

namespace vmpi::image {
namespace {

// `thread_id` is zero for any thread. Signal zero only asks whether the target is there.
long send_to_rank(Process* target, int thread_id, const siginfo_t& info) {
  require(info.si_signo >= 0 && info.si_signo <= last_signal, EINVAL);
  if (target == nullptr) return -ESRCH;
  const std::lock_guard lock(target->mutex);
  Thread* thread = target->find_thread(thread_id);
  if (target->threads.empty() || (thread_id != 0 && thread == nullptr)) return -ESRCH;
  if (info.si_signo != 0) post_signal(*target, thread, info);
  return 0;
}

// Each rank is seen as the leader of a process group, which holds it and its children.
long send_to_group(Process* leader, const siginfo_t& info) {
  checked(send_to_rank(leader, 0, info));
  const std::lock_guard lock(leader->mutex);
  leader->children.signal_all(info.si_signo);
  return 0;
}

siginfo_t queued_info(int signal, User<siginfo_t> given) {
  siginfo_t info = given.read();
  info.si_signo = signal;
  return info;
}

}  // namespace

void wait_under_mask(Thread& thread, User<SignalSet> mask) {
  if (!mask || thread.signals.saved) return;
  const SignalSet meanwhile = mask.read();
  thread.signals.saved = thread.signals.blocked;
  set_blocked(thread, meanwhile);
}

long sys_rt_sigaction(Thread& thread, int signal, User<SignalAction> action,
                      User<SignalAction> old) {
  require(signal >= 1 && signal <= last_signal, EINVAL);
  require(!action || (signal_bit(signal) & unblockable) == 0, EINVAL);
  Process& process = thread.process;
  const std::lock_guard lock(process.mutex);
  const SignalAction before = process.actions[signal];
  if (action) process.actions[signal] = action.read();
  if (action && is_ignored(process, signal)) {
    process.pending.discard(signal);
    for (Thread* each : process.threads) each->signals.pending.discard(signal);
  }
  old.offer(before);
  return 0;
}

long sys_rt_sigprocmask(Thread& thread, int how, User<SignalSet> set, User<SignalSet> old) {
  const SignalSet before = thread.signals.blocked;
  if (set) {
    const SignalSet given = set.read();
    require(how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK, EINVAL);
    set_blocked(thread, how == SIG_BLOCK     ? before | given
                        : how == SIG_UNBLOCK ? before & ~given
                                             : given);
  }
  old.offer(before);
  return 0;
}

long sys_rt_sigpending(Thread& thread, User<SignalSet> set) {
  set.write((thread.signals.pending.set() | thread.process.pending.set()) & thread.signals.blocked);
  return 0;
}

long sys_rt_sigreturn(Thread& thread) {
  if (!return_from_handler(thread)) crash(thread, SIGSEGV);
  resume(thread);
}

long sys_pause(Thread& thread) {
  expect_children(thread);
  return thread.block(Restart::never);
}

long sys_rt_sigsuspend(Thread& thread, User<SignalSet> mask) {
  require(static_cast<bool>(mask), EFAULT);
  wait_under_mask(thread, mask);
  return sys_pause(thread);
}

long sys_rt_sigtimedwait(Thread& thread, User<SignalSet> set, User<siginfo_t> result,
                         User<timespec> timeout) {
  const SignalSet wanted = set.read() & ~unblockable;
  start_timeout(thread, timeout);
  std::unique_lock lock(thread.process.mutex);
  const std::optional<siginfo_t> info = take_signal(thread, wanted);
  thread.signals.awaited = info ? 0 : wanted;
  lock.unlock();
  if (info) {
    result.offer(*info);
    return info->si_signo;
  }
  const long outcome = thread.timed_out() ? -EAGAIN : sys_pause(thread);
  lock.lock();
  if (outcome != must_wait) thread.signals.awaited = 0;
  return outcome;
}

long sys_sigaltstack(Thread& thread, User<stack_t> stack, User<stack_t> old) {
  constexpr std::size_t least = 2048;  // MINSIGSTKSZ, as the kernel has it
  stack_t& own = thread.signals.alternate_stack;
  stack_t before = own;
  before.ss_flags = thread.signals.alternate_stack_flags(thread.registers[REG_RSP]);
  if (stack) {
    const stack_t given = stack.read();
    require(before.ss_flags != SS_ONSTACK, EPERM);
    require((given.ss_flags & ~(SS_DISABLE | SS_ONSTACK)) == 0, EINVAL);
    const bool disables = given.ss_flags == SS_DISABLE;
    require(disables || given.ss_size >= least, ENOMEM);
    own = disables ? stack_t{nullptr, SS_DISABLE, 0} : given;
  }
  old.offer(before);
  return 0;
}

long sys_kill(Thread& thread, int pid, int signal) {
  Process& process = thread.process;
  const siginfo_t info = signal_info(signal, SI_USER, process.id);
  require(pid != -1 && pid != INT_MIN, EPERM);
  if (pid == 0) return send_to_group(&process, info);
  if (Job::is_virtual_id(-pid)) return send_to_group(process.job.find_process(-pid), info);
  if (Job::is_virtual_id(pid)) return send_to_rank(process.job.find_process(pid), 0, info);
  return host_call(SYS_kill, pid, signal);
}

long sys_tgkill(Thread& thread, int pid, int thread_id, int signal) {
  require(thread_id > 0, EINVAL);
  if (!Job::is_virtual_id(pid)) return host_call(SYS_tgkill, pid, thread_id, signal);
  return send_to_rank(thread.process.job.find_process(pid), thread_id,
                      signal_info(signal, SI_TKILL, thread.process.id));
}

long sys_tkill(Thread& thread, int thread_id, int signal) {
  return sys_tgkill(thread, thread.process.id, thread_id, signal);
}

long sys_rt_sigqueueinfo(Thread& thread, int pid, int signal, User<siginfo_t> info) {
  if (!Job::is_virtual_id(pid)) return host_call(SYS_rt_sigqueueinfo, pid, signal, info);
  return send_to_rank(thread.process.job.find_process(pid), 0, queued_info(signal, info));
}

long sys_rt_tgsigqueueinfo(Thread& thread, int pid, int thread_id, int signal,
                           User<siginfo_t> info) {
  require(thread_id > 0, EINVAL);
  return send_to_rank(thread.process.job.find_process(pid), thread_id, queued_info(signal, info));
}

}  // namespace vmpi::image

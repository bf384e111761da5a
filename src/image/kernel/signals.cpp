#include "image/kernel/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "image/kernel/thread.hpp"
#include "runtime/worker.hpp"

namespace vmpi::image {
namespace {

constexpr int first_real_time_signal = 32;

// A rank cannot be stopped on its own, so the signals that would do that do nothing.
constexpr SignalSet harmless = signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                               signal_bit(SIGCONT) | signal_bit(SIGSTOP) | signal_bit(SIGTSTP) |
                               signal_bit(SIGTTIN) | signal_bit(SIGTTOU);

SignalSet receivable(const Thread& thread) {
  return ~thread.signals.blocked | thread.signals.awaited;
}

void alert(Thread& thread) {
  Fiber& fiber = *thread.fiber;
  fiber.signalled.store(true);
  fiber.wake();
  if (&fiber.worker() != Worker::here()) fiber.worker().interrupt();
}

}  // namespace

void PendingSignals::add(const siginfo_t& info) {
  if (info.si_signo < first_real_time_signal && (set() & signal_bit(info.si_signo)) != 0) return;
  queue_.push_back(info);
  set_ |= signal_bit(info.si_signo);
}

std::optional<siginfo_t> PendingSignals::take(SignalSet wanted) {
  if ((set() & wanted) == 0) return std::nullopt;
  const int signal = std::countr_zero(set() & wanted) + 1;
  const auto matches = [signal](const siginfo_t& info) { return info.si_signo == signal; };
  const auto first = std::find_if(queue_.begin(), queue_.end(), matches);
  const siginfo_t info = *first;
  const auto rest = queue_.erase(first);
  if (std::none_of(rest, queue_.end(), matches)) set_ &= ~signal_bit(signal);
  return info;
}

void PendingSignals::put_back(const siginfo_t& info) {
  queue_.insert(queue_.begin(), info);
  set_ |= signal_bit(info.si_signo);
}

void PendingSignals::discard(int signal) {
  while (take(signal_bit(signal))) {
  }
}

bool PendingSignals::has_from_timer(const siginfo_t& signal) const {
  return std::any_of(queue_.begin(), queue_.end(), [&](const siginfo_t& info) {
    return info.si_code == SI_TIMER && signal.si_code == SI_TIMER &&
           info.si_timerid == signal.si_timerid;
  });
}

int ThreadSignals::alternate_stack_flags(Address stack_pointer) const {
  if (alternate_stack.ss_size == 0) return SS_DISABLE;
  const Address begin = as_word(alternate_stack.ss_sp);
  return stack_pointer > begin && stack_pointer - begin <= alternate_stack.ss_size ? SS_ONSTACK : 0;
}

siginfo_t signal_info(int signal, int code, int sender) {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = code;
  info.si_pid = sender;
  if (sender != 0) info.si_uid = getuid();
  return info;
}

bool is_ignored(const Process& process, int signal) {
  const Address handler = process.actions[signal].handler;
  return handler == SignalAction::ignore ||
         (handler == SignalAction::by_default && (harmless & signal_bit(signal)) != 0);
}

void post_signal(Process& process, Thread* thread, const siginfo_t& info) {
  if (process.threads.empty()) return;
  if (process.children.successor != 0 && info.si_signo != SIGCHLD) {
    host_call(SYS_kill, process.children.successor, info.si_signo);
    return;
  }
  const ThreadSignals& first = (thread != nullptr ? thread : process.threads.front())->signals;
  const SignalSet bit = signal_bit(info.si_signo);
  if (is_ignored(process, info.si_signo) && ((first.blocked | first.awaited) & bit) == 0) return;
  if (thread == nullptr) {
    process.pending.add(info);
    return offer_pending_signals(process);
  }
  thread->signals.pending.add(info);
  if ((receivable(*thread) & bit) != 0) alert(*thread);
}

void offer_pending_signals(Process& process) {
  SignalSet left = process.pending.set();
  for (Thread* thread : process.threads) {
    if ((left & receivable(*thread)) != 0) alert(*thread);
    left &= ~receivable(*thread);
  }
}

std::optional<siginfo_t> take_signal(Thread& thread, SignalSet wanted) {
  std::optional<siginfo_t> info = thread.signals.pending.take(wanted);
  return info ? info : thread.process.pending.take(wanted);
}

void set_blocked(Thread& thread, SignalSet blocked) {
  const std::lock_guard lock(thread.process.mutex);
  thread.signals.blocked = blocked & ~unblockable;
  if ((thread.process.pending.set() & blocked) != 0) offer_pending_signals(thread.process);
}

void raise_signal(Thread& thread, int signal) {
  const std::lock_guard lock(thread.process.mutex);
  post_signal(thread.process, &thread, signal_info(signal, SI_USER, thread.process.id));
}

std::optional<SignalAction> claim_signal(Thread& thread) {
  if (!thread.may_have_signal()) return std::nullopt;
  Process& process = thread.process;
  const std::lock_guard lock(process.mutex);
  while (const std::optional<siginfo_t> info = take_signal(thread, ~thread.signals.blocked)) {
    if (is_ignored(process, info->si_signo)) continue;
    thread.signals.pending.put_back(*info);
    return process.actions[info->si_signo];
  }
  return std::nullopt;
}

}  // namespace vmpi::image

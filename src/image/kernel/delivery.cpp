#include "image/kernel/delivery.hpp"

#include <algorithm>

#include "image/kernel/ending.hpp"
#include "image/kernel/thread.hpp"
#include "image/machine/user.hpp"
#include "runtime/worker.hpp"

namespace vmpi::image {
namespace {

// What the kernel puts on the stack. Unwinders and handlers know this layout.
struct SignalFrame {
  Address return_address;
  std::uint64_t flags;
  Address link;
  stack_t stack;
  mcontext_t machine;
  SignalSet blocked;
  siginfo_t info;
};
static_assert(offsetof(SignalFrame, blocked) - offsetof(SignalFrame, flags) ==
              offsetof(ucontext_t, uc_sigmask));

constexpr std::uint64_t direction_flag = 0x400;

// Returns the frame's address.
Address push_frame(Thread& thread, const siginfo_t& info, const SignalAction& action) {
  const Registers& registers = thread.registers;
  ThreadSignals& signals = thread.signals;
  SignalFrame frame{};
  frame.return_address = action.restorer;
  frame.stack = signals.alternate_stack;
  frame.stack.ss_flags = signals.alternate_stack_flags(registers[REG_RSP]);
  frame.blocked = signals.saved.value_or(signals.blocked);
  frame.info = info;
  std::copy(registers.general.begin(), registers.general.end(), frame.machine.gregs);

  const bool switches = (action.flags & SA_ONSTACK) != 0 && frame.stack.ss_flags == 0;
  const Address top =
      switches ? as_word(frame.stack.ss_sp) + frame.stack.ss_size : registers[REG_RSP] - red_zone;
  const Address extended = round_down(top - sizeof registers.extended, 64);
  const Address address = round_down(extended - sizeof frame, 16) - sizeof(Address);
  const bool on_alternate = switches || frame.stack.ss_flags == SS_ONSTACK;
  require(!on_alternate || address >= as_word(frame.stack.ss_sp), EFAULT);
  frame.machine.fpregs = reinterpret_cast<fpregset_t>(extended);
  User<Registers::Extended>(extended).write(registers.extended);
  User<SignalFrame>(address).write(frame);
  signals.saved.reset();
  return address;
}

// False if the stack has no room.
bool enter_handler(Thread& thread, const siginfo_t& info, const SignalAction& action) {
  Address frame = 0;
  try {
    frame = push_frame(thread, info, action);
  } catch (const CallError&) {
    return false;
  }
  Registers& registers = thread.registers;
  registers[REG_RSP] = frame;
  registers[REG_RIP] = action.handler;
  registers[REG_RDI] = info.si_signo;
  registers[REG_RSI] = frame + offsetof(SignalFrame, info);
  registers[REG_RDX] = frame + offsetof(SignalFrame, flags);
  registers[REG_RAX] = 0;
  registers[REG_EFL] &= ~direction_flag;
  registers.reset_extended();
  const SignalSet itself = (action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(info.si_signo);
  set_blocked(thread, thread.signals.blocked | action.mask | itself);
  return true;
}

// Needs the process's mutex.
SignalAction use_action(Process& process, int signal) {
  const SignalAction action = process.actions[signal];
  if ((action.flags & SA_RESETHAND) != 0)
    process.actions[signal].handler = SignalAction::by_default;
  return action;
}

// Out of line, like the frames it builds, so that a plain return touches little of the stack.
[[gnu::noinline]] void deliver_pending(Thread& thread) {
  Process& process = thread.process;
  std::unique_lock lock(process.mutex);
  const std::optional<siginfo_t> info = take_signal(thread, ~thread.signals.blocked);
  if (!info || is_ignored(process, info->si_signo)) return;
  const SignalAction action = use_action(process, info->si_signo);
  lock.unlock();
  if (action.handler == SignalAction::by_default) {
    const bool again = info->si_signo == thread.signals.fault_signal;
    crash(thread, info->si_signo, again ? thread.signals.fault_address : 0);
  }
  if (!enter_handler(thread, *info, action)) {
    crash(thread, SIGSEGV, thread.registers[REG_RSP] - sizeof(Registers::Extended));
  }
}

}  // namespace

void resume(Thread& thread) {
  Fiber& fiber = *thread.fiber;
  if (fiber.worker().needs_attention()) {
    fiber.attend();
    thread.process.timers.check_cpu_time();
  }
  if (fiber.signalled.load()) fiber.signalled.store(false);
  while (thread.may_have_signal()) deliver_pending(thread);
  if (thread.signals.saved) {
    set_blocked(thread, *std::exchange(thread.signals.saved, std::nullopt));
    while (thread.may_have_signal()) deliver_pending(thread);
  }
  thread.registers.resume();
}

void deliver_fault(Thread& thread, const siginfo_t& info) {
  std::unique_lock lock(thread.process.mutex);
  const SignalAction action = use_action(thread.process, info.si_signo);
  lock.unlock();
  thread.signals.fault_signal = info.si_signo;
  thread.signals.fault_address = as_word(info.si_addr);
  const bool handled = action.handler > SignalAction::ignore &&
                       (thread.signals.blocked & signal_bit(info.si_signo)) == 0;
  if (!handled || !enter_handler(thread, info, action)) {
    crash(thread, info.si_signo, as_word(info.si_addr));
  }
}

bool return_from_handler(Thread& thread) {
  Registers& registers = thread.registers;
  SignalFrame frame{};
  if (!vmpi_copy(as_word(&frame), registers[REG_RSP] - sizeof(Address), sizeof frame) ||
      !vmpi_copy(as_word(&registers.extended), as_word(frame.machine.fpregs),
                 sizeof registers.extended)) {
    return false;
  }
  std::copy_n(frame.machine.gregs, registers.general.size(), registers.general.begin());
  set_blocked(thread, frame.blocked);
  return true;
}

}  // namespace vmpi::image

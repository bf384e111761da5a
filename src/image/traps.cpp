// Signals arrive on the worker's alternate stack, with whichever thread pointer was loaded, and
// block nothing. So a handler that finds a rank's code interrupted need not return: it copies the
// frame and jumps to the thread's kernel stack, from where the thread may resume on any worker.
#include "image/traps.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "image/calls/serve.hpp"
#include "image/kernel/delivery.hpp"
#include "image/kernel/ending.hpp"
#include "image/machine/assembly.hpp"
#include "image/outside/helper_thread.hpp"
#include "runtime/worker.hpp"
#include "support/check.hpp"

namespace vmpi::image {
namespace {

constexpr int tick_signal = SIGVTALRM;
constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
constexpr int by_user_dispatch = 2;  // SYS_USER_DISPATCH, an si_code that libc does not define
constexpr std::size_t signal_stack_size = std::size_t{256} << 10;

greg_t& program_counter(void* frame) {
  return static_cast<ucontext_t*>(frame)->uc_mcontext.gregs[REG_RIP];
}

bool in_rank_code(void* frame) { return as_word(program_counter(frame)) < slots_limit; }

template <void (*work)(Thread&)>
[[noreturn]] void enter_kernel(const Fiber& fiber, const siginfo_t& info, void* frame) {
  Thread& thread = Thread::of(fiber);
  thread.registers.capture(*static_cast<ucontext_t*>(frame));
  thread.trap = info;
  set_thread_pointer(anchored_thread_pointer());
  const auto start = [](void* argument) {
    work(*static_cast<Thread*>(argument));
    resume(*static_cast<Thread*>(argument));
  };
  vmpi_run_on_stack(&thread, start, fiber.stack().data() + fiber.stack().size());
}

void do_nothing(Thread& /*thread*/) {}
void handle_fault(Thread& thread) { deliver_fault(thread, thread.trap); }
void crash_in_engine(Thread& thread) {
  crash(thread, thread.trap.si_signo, as_word(thread.trap.si_addr));
}

// For a signal that is no rank's doing.
void die_of(int signal) {
  const SignalAction by_default;
  host_call(SYS_rt_sigaction, signal, &by_default, nullptr, sizeof(SignalSet));
  host_call(SYS_tkill, host_call(SYS_gettid), signal);
}

void on_system_call(int signal, siginfo_t* info, void* frame) {
  if (info->si_code != by_user_dispatch) return die_of(signal);
  enter_kernel<serve_call>(*Worker::here()->current(), *info, frame);
}

void on_interrupt(int signal, siginfo_t* info, void* frame) {
  greg_t& pc = program_counter(frame);
  if (as_word(pc) >= as_word(&vmpi_interruptible_begin) &&
      as_word(pc) < as_word(&vmpi_interruptible_end)) {
    pc = as_word(&vmpi_interrupted);
  }
  Worker* worker = Worker::here();
  if (worker == nullptr) return;
  if (signal == tick_signal) worker->tick();
  if (in_rank_code(frame)) enter_kernel<do_nothing>(*worker->current(), *info, frame);
}

void on_fault(int signal, siginfo_t* info, void* frame) {
  greg_t& pc = program_counter(frame);
  const bool was_sent = info->si_code <= 0;
  if (!was_sent && as_word(pc) == as_word(&vmpi_copy_instruction)) {
    pc = as_word(&vmpi_copy_failed);
    return;
  }
  const Worker* worker = Worker::here();
  if (was_sent || worker == nullptr || worker->current() == nullptr) return die_of(signal);
  if (in_rank_code(frame)) enter_kernel<handle_fault>(*worker->current(), *info, frame);
  enter_kernel<crash_in_engine>(*worker->current(), *info, frame);
}

void install_handler(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void unblock_handled_signals() {
  SignalSet handled = signal_bit(SIGSYS) | signal_bit(tick_signal) | signal_bit(interrupt_signal);
  for (const int signal : fault_signals) handled |= signal_bit(signal);
  host_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &handled, nullptr, sizeof handled);
}

// Calls from above the slots are let through, so the engine needs no switch to make its own.
long start_trapping() {
  return host_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, slots_limit,
                   ~slots_limit, 0);
}

void set_period(timer_t timer, Duration period) {
  const itimerspec setting{to_timespec(period), to_timespec(period)};
  timer_settime(timer, 0, &setting, nullptr);
}

}  // namespace

Traps::Traps(int workers) : workers_(workers) {
  install_handler(SIGSYS, on_system_call);
  install_handler(tick_signal, on_interrupt);
  install_handler(interrupt_signal, on_interrupt);
  for (const int signal : fault_signals) install_handler(signal, on_fault);
  // These would hit the job for what one rank did. The rank gets its own.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);  // or children would be reaped before a rank can ask
}

bool Traps::available() {
  return host_call(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0;
}

void Traps::worker_starts(Worker& worker) {
  PerWorker& own = workers_[worker.index()];
  own.signal_stack = std::make_unique_for_overwrite<std::byte[]>(signal_stack_size);
  const stack_t stack{own.signal_stack.get(), 0, signal_stack_size};
  VMPI_CHECK(sigaltstack(&stack, nullptr) == 0);
  unblock_handled_signals();
  own.thread = gettid();

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = tick_signal;
  event._sigev_un._tid = own.thread;
  VMPI_CHECK(timer_create(CLOCK_MONOTONIC, &event, &own.timer) == 0);
  set_period(own.timer, tick_period);
  VMPI_CHECK(start_trapping() == 0);
}

void Traps::worker_ends(Worker& worker) {
  PerWorker& own = workers_[worker.index()];
  own.thread = 0;
  timer_delete(own.timer);
  const stack_t none{nullptr, SS_DISABLE, 0};
  sigaltstack(&none, nullptr);
}

void Traps::worker_sleeps(Worker& worker) { set_period(workers_[worker.index()].timer, {}); }

void Traps::worker_wakes(Worker& worker) {
  set_period(workers_[worker.index()].timer, tick_period);
}

void Traps::interrupt(Worker& worker) {
  const int thread = workers_[worker.index()].thread;
  if (thread != 0) tgkill(getpid(), thread, interrupt_signal);
}

// An exception would unwind the worker, and leave the job to wait for its ranks.
void Traps::fiber_finished(Fiber& fiber) noexcept { bury(Thread::of(fiber)); }

}  // namespace vmpi::image

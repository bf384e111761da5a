// Each rank has its own handlers, masks and timers.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#include "posix.h"

static volatile sig_atomic_t caught[NSIG];
static volatile siginfo_t last;
static volatile uintptr_t handler_stack;
static int wake_up_pipe[2];

static void count(int signal, siginfo_t* info, void* context) {
  (void)context;
  ++caught[signal];
  last = *info;
  handler_stack = (uintptr_t)__builtin_frame_address(0);
}

static void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  caught[signal] = 0;
  CHECK_EQ(sigaction(signal, &action, NULL), 0);
}

static sigset_t change_mask(int how, int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  sigprocmask(how, &set, NULL);
  return set;
}

static void start_timer(int which, long first, long period) {
  const struct itimerval setting = {{0, period}, {0, first}};
  CHECK_EQ(setitimer(which, &setting, NULL), 0);
}

TEST_CASE("a handler serves only its rank, even for the signals that vmpi uses") {
  const int signals[] = {SIGUSR1, SIGSYS, SIGVTALRM, SIGURG};
  for (int i = 0; i < LENGTH(signals); ++i) {
    handle(signals[i], count, 0);
    if (my_rank % 2 != 0) (void)signal(signals[i], SIG_IGN);
    let_others_run();
    CHECK_EQ(raise(signals[i]), 0);
    let_others_run();
    CHECK_EQ(caught[signals[i]], my_rank % 2 == 0);
  }
}

static void leave_mark(int signal, siginfo_t* info, void* context) {
  count(signal, info, context);
  mkdir("mark", 0700);
}

TEST_CASE("a signal from another rank reaches one that waits in MPI") {
  handle(SIGUSR2, leave_mark, 0);
  int sender = getpid();
  int receiver = getpid();
  MPI_Bcast(&sender, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Bcast(&receiver, 1, MPI_INT, world_size - 1, MPI_COMM_WORLD);
  if (my_rank == 0) {
    usleep(5000);
    CHECK_EQ(kill(receiver, SIGUSR2), 0);
    while (access("mark", F_OK) != 0) usleep(1000);
  }
  let_others_run();
  CHECK_EQ(caught[SIGUSR2], my_rank == world_size - 1);
  if (my_rank == world_size - 1) CHECK_EQ(last.si_pid, sender);
}

TEST_CASE("blocked signals wait, and real-time ones queue") {
  handle(SIGUSR1, count, 0);
  handle(SIGRTMIN, count, 0);
  change_mask(SIG_BLOCK, SIGUSR1);
  change_mask(SIG_BLOCK, SIGRTMIN);
  for (int i = 1; i <= 3; ++i) {
    // Aimed at this thread, because other MPIs have helper threads that would take them.
    pthread_kill(pthread_self(), SIGUSR1);
    pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){i});
  }
  sigset_t set;
  sigpending(&set);
  CHECK(sigismember(&set, SIGUSR1) && caught[SIGUSR1] == 0);
  change_mask(SIG_UNBLOCK, SIGRTMIN);
  CHECK(caught[SIGRTMIN] == 3 && last.si_value.sival_int == 3);
  sigemptyset(&set);
  CHECK_FAILS(sigsuspend(&set), EINTR);
  CHECK_EQ(caught[SIGUSR1], 1);
  sigset_t after;
  sigprocmask(SIG_SETMASK, &set, &after);
  CHECK(sigismember(&after, SIGUSR1));
}

TEST_CASE("a timer interrupts only its rank's sleep") {
  handle(SIGALRM, count, 0);
  if (my_rank == 0) {
    start_timer(ITIMER_REAL, 5000, 5000);
    struct timespec left = {30, 0};
    CHECK_FAILS(nanosleep(&left, &left), EINTR);
    CHECK(left.tv_sec > 0 && left.tv_sec < 30);
    start_timer(ITIMER_REAL, 0, 0);
  } else {
    CHECK_EQ(usleep(30000), 0);
    CHECK_EQ(caught[SIGALRM], 0);
  }
  alarm(100 + my_rank);
  let_others_run();
  CHECK(alarm(0) > 50);
}

static void feed_pipe(int signal, siginfo_t* info, void* context) {
  count(signal, info, context);
  if (caught[signal] == 3) put(wake_up_pipe[1], "x");
}

TEST_CASE("SA_RESTART decides whether a read goes on") {
  char byte = 0;
  CHECK_EQ(pipe(wake_up_pipe), 0);
  handle(SIGALRM, count, 0);
  start_timer(ITIMER_REAL, 2000, 2000);
  CHECK_FAILS(read(wake_up_pipe[0], &byte, 1), EINTR);
  change_mask(SIG_BLOCK, SIGALRM);
  handle(SIGALRM, feed_pipe, SA_RESTART);
  change_mask(SIG_UNBLOCK, SIGALRM);
  CHECK_EQ(read(wake_up_pipe[0], &byte, 1), 1);
  start_timer(ITIMER_REAL, 0, 0);
}

static void clobber_registers(int signal, siginfo_t* info, void* context) {
  char digits[64];
  (void)snprintf(digits, sizeof digits, "%f %Lf", signal * 1.5, signal * 2.5L);
  count(signal, info, context);
}

TEST_CASE("a profiling timer interrupts computation without harming it") {
  handle(SIGPROF, clobber_registers, 0);
  start_timer(ITIMER_PROF, 1000, 1000);
  double sum = 0;
  long double long_sum = 0;
  long steps = 0;
  for (; caught[SIGPROF] < 5; ++steps) {
    sum += 0.5;
    long_sum += 0.25L;
  }
  start_timer(ITIMER_PROF, 0, 0);
  CHECK(sum == steps * 0.5 && long_sum == steps * 0.25L);
}

TEST_CASE("sigwait takes the signal of a POSIX timer") {
  const sigset_t set = change_mask(SIG_BLOCK, SIGUSR2);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR2};
  event._sigev_un._tid = gettid();
  event.sigev_value.sival_int = my_rank;
  timer_t timer;
  CHECK_EQ(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
  siginfo_t info;
  CHECK_FAILS(sigtimedwait(&set, &info, &(struct timespec){0, 1000000}), EAGAIN);
  CHECK_EQ(timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 5000000}}, NULL), 0);
  CHECK_EQ(sigwaitinfo(&set, &info), SIGUSR2);
  CHECK(info.si_code == SI_TIMER && info.si_value.sival_int == my_rank);
  CHECK_EQ(timer_delete(timer), 0);
}

static void unprotect(int signal, siginfo_t* info, void* context) {
  count(signal, info, context);
  mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

TEST_CASE("a handler on an alternate stack repairs a fault") {
  static char alternate[64 * kib];
  CHECK_EQ(sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL), 0);
  handle(SIGSEGV, unprotect, SA_ONSTACK | SA_RESETHAND);
  volatile char* page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 7;
  CHECK(*page == 7 && caught[SIGSEGV] == 1);
  CHECK(handler_stack - (uintptr_t)alternate < sizeof alternate);
  CHECK(signal(SIGSEGV, SIG_DFL) == SIG_DFL);
}

static sigjmp_buf escape;

static void jump_out(int signal, siginfo_t* info, void* context) {
  count(signal, info, context);
  siglongjmp(escape, 1);
}

TEST_CASE("a handler may jump out of a blocked call") {
  handle(SIGALRM, jump_out, 0);
  (void)sigsetjmp(escape, 1);
  if (caught[SIGALRM] == 3) return;
  start_timer(ITIMER_REAL, 1000, 0);
  for (;;) pause();
}

TEST_CASE("a broken pipe signals only the writer") {
  int ends[2];
  handle(SIGPIPE, count, 0);
  CHECK_EQ(pipe(ends), 0);
  close(ends[0]);
  if (my_rank == 0) CHECK_FAILS(write(ends[1], "x", 1), EPIPE);
  let_others_run();
  CHECK_EQ(caught[SIGPIPE], my_rank == 0);
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

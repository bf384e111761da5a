// POSIX threads and OpenMP inside a rank.

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "posix.h"

enum { thread_count = 4, rounds = 200 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn;
static _Thread_local long own_number;
static atomic_int handled_by;

static pthread_t start(void* (*body)(void*), void* argument) {
  pthread_t thread;
  CHECK_EQ(pthread_create(&thread, NULL, body, argument), 0);
  return thread;
}

static void* join(pthread_t thread) {
  void* result = NULL;
  CHECK_EQ(pthread_join(thread, &result), 0);
  return result;
}

static void* take_turns(void* number) {
  own_number = (long)number;
  const pid_t id = gettid();
  pthread_mutex_lock(&mutex);
  for (int round = 0; round < rounds; ++round) {
    while (turn % thread_count != own_number) pthread_cond_wait(&changed, &mutex);
    ++turn;
    pthread_cond_broadcast(&changed);
  }
  pthread_mutex_unlock(&mutex);
  CHECK(gettid() == id && id != getpid());
  return (void*)own_number;
}

TEST_CASE("threads take turns, each with its own thread-locals and id") {
  pthread_t threads[thread_count];
  for (long i = 0; i < thread_count; ++i) threads[i] = start(take_turns, (void*)i);
  for (long i = 0; i < thread_count; ++i) CHECK_EQ((long)join(threads[i]), i);
  CHECK_EQ(turn, thread_count * rounds);
}

TEST_CASE("a timed wait ends") {
  struct timespec deadline;
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += 3000000;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  pthread_mutex_lock(&mutex);
  CHECK_EQ(pthread_cond_timedwait(&changed, &mutex, &deadline), ETIMEDOUT);
  pthread_mutex_unlock(&mutex);
  clock_gettime(CLOCK_REALTIME, &now);
  CHECK(now.tv_sec > deadline.tv_sec || now.tv_nsec >= deadline.tv_nsec);
}

static void note_thread(int signal) {
  (void)signal;
  handled_by = gettid();
}

static void* spin_until_signalled(void* unused) {
  (void)unused;
  while (handled_by == 0) continue;
  return (void*)(long)gettid();
}

TEST_CASE("pthread_kill reaches the thread, even while it spins") {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note_thread}, NULL);
  const pthread_t thread = start(spin_until_signalled, NULL);
  CHECK_EQ(pthread_kill(thread, SIGUSR1), 0);
  const long id = (long)join(thread);
  CHECK_EQ(handled_by, id);
}

static void set_flag(void* flag) { *(bool*)flag = true; }

static void* sleep_for_ever(void* flag) {
  pthread_cleanup_push(set_flag, flag);
  for (;;) sleep(100);
  pthread_cleanup_pop(0);
  return NULL;
}

TEST_CASE("cancelling unwinds a thread out of a blocked call") {
  bool cleaned_up = false;
  const pthread_t thread = start(sleep_for_ever, &cleaned_up);
  usleep(2000);
  pthread_cancel(thread);
  CHECK(join(thread) == PTHREAD_CANCELED && cleaned_up);
}

static void* lock_and_end(void* robust) { return (void*)(long)pthread_mutex_lock(robust); }

TEST_CASE("a robust mutex tells of its owner's end") {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  static pthread_mutex_t robust;
  pthread_mutex_init(&robust, &attributes);
  CHECK(join(start(lock_and_end, &robust)) == NULL);
  CHECK_EQ(pthread_mutex_lock(&robust), EOWNERDEAD);
}

static void* check_stack_bounds(void* unused) {
  pthread_attr_t attributes;
  void* bottom = NULL;
  size_t size = 0;
  CHECK_EQ(pthread_getattr_np(pthread_self(), &attributes), 0);
  pthread_attr_getstack(&attributes, &bottom, &size);
  CHECK((uintptr_t)&attributes - (uintptr_t)bottom < size);
  return unused;
}

TEST_CASE("each thread knows where its stack is") {
  check_stack_bounds(NULL);
  join(start(check_stack_bounds, NULL));
}

static long fibonacci(int n) {
  if (n < 2) return n;
  long first = 0;
#pragma omp task shared(first)
  first = fibonacci(n - 1);
  const long second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

TEST_CASE("OpenMP loops with dynamic schedules, and tasks") {
  long sum = 0;
  long result = 0;
#pragma omp parallel num_threads(thread_count)
  {
#pragma omp for schedule(dynamic, 7) reduction(+ : sum)
    for (int i = 0; i < 10000; ++i) sum += i + my_rank;
#pragma omp single
    result = fibonacci(15);
  }
  CHECK_EQ(sum, 49995000 + 10000 * my_rank);
  CHECK_EQ(result, 610);
}

TEST_CASE("a rank can end while a thread of it still runs") {
  handled_by = 0;
  start(spin_until_signalled, NULL);
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

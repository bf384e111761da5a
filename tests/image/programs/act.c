// act VERB [ARGUMENT]: does one thing between MPI_Init and MPI_Finalize, for jobs.sh to look at.
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static int rank;

static int descend(long kib) {
  volatile char frame[1024];
  frame[0] = 1;
  return kib == 0 ? 0 : descend(kib - 1) + frame[0];
}

static void use_stack(const char* kib) { printf("used %d KiB\n", descend(atol(kib))); }

static void raise_stack_limit(const char* kib) {
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = 2048 * atol(kib);
  setrlimit(RLIMIT_STACK, &limit);
  use_stack(kib);
}

// Counts the resident pages of the stack's lower half.
static void look_at_stack(const char* unused) {
  (void)unused;
  pthread_attr_t attributes;
  void* bottom = NULL;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &bottom, &size);
  unsigned char* resident = calloc(size / 4096, 1);
  if (mincore(bottom, size / 2, resident) != 0) abort();
  int count = 0;
  for (size_t page = 0; page < size / 2 / 4096; ++page) count += resident[page] & 1;
  printf("%zu MiB, %d deep pages resident\n", (size + (1 << 19)) >> 20, count);
}

static void sum_ranks(const char* file) {
  FILE* kept_open = fopen(file, "r");
  long own = kept_open != NULL ? lround(cbrt(pow(rank, 3))) : -1;
  long sum = 0;
  MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld\n", sum);
}

static void interleave_with_children(const char* count) {
  for (int line = 0; line < atoi(count); line += 3) {
    printf("%d:%d\n", rank, line);
    (void)fflush(stdout);
    char command[64];
    (void)snprintf(command, sizeof command, "echo %d:%d", rank, line + 1);
    if (system(command) != 0) abort();
    FILE* by_name = fopen("/dev/stdout", "a");
    (void)fprintf(by_name, "%d:%d\n", rank, line + 2);
    (void)fclose(by_name);
  }
}

static void reserve(const char* gib) {
  if (rank != 0) return;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  puts(mmap(NULL, atol(gib) << 30, PROT_NONE, flags, -1, 0) == MAP_FAILED ? "refused" : "granted");
}

// Unlike neighbours cannot be joined. The crash then needs more of the engine's memory.
static void use_up_mappings(const char* unused) {
  (void)unused;
  int protection = PROT_NONE;
  while (mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
    protection ^= PROT_READ;
  }
  abort();
}

// Rank 1 sends after rank 0 has posted its receive, so it is rank 1 that copies.
static void pass_bad_buffer(const char* culprit) {
  enum { size = 1 << 20 };
  const int protection = rank == atoi(culprit) ? PROT_NONE : PROT_READ | PROT_WRITE;
  char* buffer = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Irecv(buffer, size, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) MPI_Isend(buffer, size, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void count_cpus(const char* unused) {
  (void)unused;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  printf("%d\n", CPU_COUNT(&cpus));
}

static void* exec_echo(void* word) {
  execlp("echo", "echo", word, NULL);
  abort();
}

static void wait_for_ever(const char* unused) {
  (void)unused;
  pause();
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*action)(const char*);
  } verbs[] = {{"use-stack", use_stack},
               {"raise-stack-limit", raise_stack_limit},
               {"look-at-stack", look_at_stack},
               {"sum", sum_ranks},
               {"interleave", interleave_with_children},
               {"reserve", reserve},
               {"use-up-mappings", use_up_mappings},
               {"pass-bad-buffer", pass_bad_buffer},
               {"count-cpus", count_cpus},
               {"pause", wait_for_ever}};
  if (strcmp(argv[1], "exec-from-thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, exec_echo, argv[2]);
    for (;;) continue;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (size_t i = 0; i < sizeof verbs / sizeof verbs[0]; ++i) {
    if (strcmp(argv[1], verbs[i].name) == 0) verbs[i].action(argv[2]);
  }
  return MPI_Finalize();
}

// Each rank has its own memory, in the program, in libc and in other libraries.
#include <dlfcn.h>
#include <fenv.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>

#include "libraries/keeper.h"
#include "posix.h"

static char** arguments;

static void check_keeper(const struct Keeper* keeper) {
  int* const places[] = {keeper->global, keeper->local_static(), keeper->thread_local_int()};
  for (int i = 0; i < LENGTH(places); ++i) {
    CHECK_EQ(*places[i], -1);
    *places[i] = my_rank;
  }
  let_others_run();
  CHECK_EQ(*keeper->global, my_rank);
  CHECK_EQ(*keeper->local_static(), my_rank);
  CHECK_EQ(*keeper->thread_local_int(), my_rank);
  CHECK_EQ(*keeper->constructions, 1);
}

static void check_all_differ(long own) {
  long* all = allocate(world_size, sizeof own);
  MPI_Allgather(&own, 1, MPI_LONG, all, 1, MPI_LONG, MPI_COMM_WORLD);
  for (int rank = 0; rank < world_size; ++rank) CHECK((all[rank] == own) == (rank == my_rank));
  free(all);
}

TEST_CASE("globals, statics and thread-locals in the program") { check_keeper(&own_keeper); }

TEST_CASE("the same in a shared library") { check_keeper(&linked_keeper); }

TEST_CASE("the same in a library that dlopen finds through $ORIGIN") {
  void* library = dlopen("$ORIGIN/libloaded.so", RTLD_NOW);
  if (library == NULL) FAIL("%s", dlerror());
  check_keeper(dlsym(library, "loaded_keeper"));
}

TEST_CASE("errno") {
  check_all_differ((long)&errno ^ getpid());
  CHECK(my_rank % 2 == 0 ? close(-1) : chdir("absent"));
  sched_yield();
  CHECK_EQ(errno, my_rank % 2 == 0 ? EBADF : ENOENT);
}

TEST_CASE("rand, strtok and getopt go on where the rank left them") {
  srand(my_rank + 2);
  const int first = rand();
  const int second = rand();
  srand(my_rank + 2);
  CHECK_EQ(rand(), first);
  CHECK_TEXT(strtok(text("a %d", my_rank), " "), "a");
  char* options[] = {"name", "-a", "-b", text("%d", my_rank), NULL};
  CHECK_EQ(getopt(4, options, "ab:"), 'a');
  let_others_run();
  CHECK_EQ(rand(), second);
  CHECK_EQ(atoi(strtok(NULL, " ")), my_rank);
  CHECK_EQ(getopt(4, options, "ab:"), 'b');
  CHECK_EQ(atoi(optarg), my_rank);
}

TEST_CASE("argv and environ") {
  CHECK_TEXT(contents_of("/proc/self/cmdline"), arguments[0]);
  arguments[0][0] = (char)('a' + my_rank);
  setenv("OWNER", text("%d", my_rank), 1);
  let_others_run();
  CHECK_EQ(arguments[0][0], 'a' + my_rank);
  CHECK_EQ(atoi(getenv("OWNER")), my_rank);
}

TEST_CASE("the floating-point mode") {
  const int mode = my_rank % 2 == 0 ? FE_UPWARD : FE_DOWNWARD;
  fesetround(mode);
  let_others_run();
  usleep(1000);
  CHECK_EQ(fegetround(), mode);
  volatile double one = 1;
  volatile long double long_one = 1;
  CHECK_EQ(one + 1e-30 > 1, mode == FE_UPWARD);
  CHECK_EQ(long_one + 1e-30L > 1, mode == FE_UPWARD);
  fesetround(FE_TONEAREST);
}

TEST_CASE("the process id and the kernel's random bytes") {
  check_all_differ(getpid());
  check_all_differ(*(long*)getauxval(AT_RANDOM));
  CHECK_EQ(gettid(), getpid());
}

TEST_CASE("resource limits") {
  struct rlimit before;
  getrlimit(RLIMIT_NOFILE, &before);
  struct rlimit limit = {100 + my_rank, before.rlim_max};
  CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
  let_others_run();
  CHECK_EQ(sysconf(_SC_OPEN_MAX), 100 + my_rank);
  CHECK_FAILS(dup2(STDOUT_FILENO, 100 + my_rank), EBADF);
  setrlimit(RLIMIT_NOFILE, &before);
}

TEST_CASE("CPU clocks count only the rank") {
  const clock_t start = clock();
  if (my_rank == 0) {
    while (clock() - start < CLOCKS_PER_SEC / 5) continue;
  } else {
    usleep(200000);
    CHECK(clock() - start < CLOCKS_PER_SEC / 10);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const long used = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                    usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
  CHECK(labs(used - clock()) < CLOCKS_PER_SEC / 20);
}

TEST_CASE("name services") {
  const struct passwd* user = getpwuid(0);
  CHECK(user != NULL && user->pw_uid == 0);
  const struct hostent* host = gethostbyname("localhost");
  CHECK(host != NULL && host->h_addr_list[0][0] == 127);
}

int main(int argc, char** argv) {
  arguments = argv;
  return run_in_scratch(argc, argv);
}

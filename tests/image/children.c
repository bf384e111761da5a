// A rank's children inherit from it, and from no other rank.
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>

#include "posix.h"

static char* output_of(const char* command) {
  FILE* pipe = popen(command, "r");
  char* output = text("%s", "");
  output[fread(output, 1, PATH_MAX - 1, pipe)] = '\0';
  CHECK_EQ(pclose(pipe), 0);
  return output;
}

static volatile sig_atomic_t ended;

static void note_end(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)context;
  ended = info->si_pid;
}

TEST_CASE("system gives each rank its own child's status") {
  CHECK_EQ(system(text("exit %d", my_rank)), W_EXITCODE(my_rank, 0));
  CHECK_EQ(system("kill -TERM $$"), SIGTERM);
}

TEST_CASE("popen's child has the rank's directory, umask, limits and environment") {
  CHECK_EQ(mkdir(text("%d", my_rank), 0700) | chdir(text("%d", my_rank)), 0);
  umask(my_rank % 8);
  setenv("OWNER", text("%d", my_rank), 1);
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = 500 + my_rank;
  setrlimit(RLIMIT_NOFILE, &limit);
  let_others_run();
  const char* output = output_of("echo $(pwd -P) $(umask) $(ulimit -n) $OWNER");
  CHECK_TEXT(output,
             text("%s/%d 000%d %d %d\n", scratch, my_rank, my_rank % 8, 500 + my_rank, my_rank));
}

TEST_CASE("a child has the rank's descriptors under their numbers, bar those marked") {
  for (int fd = 60; fd > 40; --fd) {
    const int file = creat(text("file.%d", fd), 0600);
    CHECK_EQ(dup3(file, fd, fd == 50 ? O_CLOEXEC : 0), fd);
    close(file);
  }
  const char* output = output_of("cd /dev/fd; basename -a $(readlink 41 50 60)");
  CHECK_TEXT(output, "file.41\nfile.60\n");
  close_range(41, 60, 0);
}

TEST_CASE("a child ignores and blocks the signals that the rank does") {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR2);
  sigprocmask(SIG_BLOCK, &set, NULL);
  (void)signal(SIGUSR1, SIG_IGN);
  const pid_t child = fork();
  if (child == 0) _exit(raise(SIGUSR1) + raise(SIGUSR2));
  CHECK_EQ(status_of(child), 0);
}

TEST_CASE("a forked child has a copy of memory, and a heap that grows and shrinks") {
  static int value;
  value = my_rank;
  const pid_t child = fork();
  if (child == 0) {
    static char* blocks[400];
    for (int round = 0; round < 2; ++round) {
      for (int i = 0; i < LENGTH(blocks); ++i) blocks[i] = memset(malloc(50000), 1, 50000);
      for (int i = 0; i < LENGTH(blocks); ++i) free(blocks[i]);
    }
    _exit(value++);
  }
  CHECK_EQ(status_of(child), W_EXITCODE(my_rank, 0));
  CHECK_EQ(value, my_rank);
}

static void* read_clock(void* result) {
  return (void*)(long)clock_gettime(CLOCK_MONOTONIC, result);
}

TEST_CASE("a forked child can have threads") {
  const pid_t child = fork();
  if (child == 0) {
    pthread_t thread;
    struct timespec now = {0, 0};
    if (pthread_create(&thread, NULL, read_clock, &now) == 0) pthread_join(thread, NULL);
    _exit(now.tv_sec == 0 && now.tv_nsec == 0);
  }
  CHECK_EQ(status_of(child), 0);
}

TEST_CASE("wait finds only the rank's own children, and SIGCHLD tells of them") {
  const struct sigaction action = {.sa_sigaction = note_end, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGCHLD, &action, NULL);
  pid_t child = 0;
  if (my_rank == 0) {
    char* words[] = {"sleep", "60", NULL};
    CHECK_EQ(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
    CHECK_EQ(waitpid(-1, NULL, WNOHANG), 0);
  }
  let_others_run();
  if (my_rank != 0) CHECK_FAILS(wait(NULL), ECHILD);
  let_others_run();
  if (my_rank == 0) {
    int status = 0;
    kill(child, SIGSTOP);
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    kill(child, SIGKILL);
    CHECK(wait(&status) == child && status == SIGKILL);
  }
  let_others_run();
  CHECK_EQ(ended, child);
}

TEST_CASE("a program that cannot be run leaves the rank as it was") {
  char* words[] = {"./absent", NULL};
  pid_t child = 0;
  CHECK_EQ(posix_spawn(&child, words[0], NULL, NULL, words, environ), ENOENT);
  CHECK_FAILS(execv(words[0], words), ENOENT);
  CHECK_FAILS(execv(scratch, words), EACCES);
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

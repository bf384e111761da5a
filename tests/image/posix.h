// What the tests of images add to the MPI tests' harness: a scratch folder, and small helpers.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define CHECK_TEXT(actual, expected) \
  (strcmp(actual, expected) == 0 ? (void)0 : FAIL("'%s' is not '%s'", actual, expected))
#define CHECK_FAILS(call, error) (CHECK((long)(call) == -1), CHECK_EQ(errno, error))

/// Every rank has changed its state before any looks at its own again.
static inline void let_others_run(void) { MPI_Barrier(MPI_COMM_WORLD); }

/// Good until a few calls later.
__attribute__((format(printf, 1, 2), unused)) static char* text(const char* format, ...) {
  static char buffers[8][PATH_MAX];
  static unsigned turn;
  char* buffer = buffers[turn++ % LENGTH(buffers)];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(buffer, PATH_MAX, format, values);
  va_end(values);
  return buffer;
}

static inline char* contents_of(const char* path) {
  char* buffer = text("%s", "");
  const int fd = open(path, O_RDONLY);
  CHECK(fd >= 0);
  const ssize_t size = read(fd, buffer, PATH_MAX - 1);
  CHECK(size >= 0);
  buffer[size] = '\0';
  close(fd);
  return buffer;
}

static inline void put(int fd, const char* bytes) {
  CHECK_EQ(write(fd, bytes, strlen(bytes)), strlen(bytes));
}

static inline int status_of(pid_t child) {
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  return status;
}

/// The ranks' common working directory at the start.
static char scratch[PATH_MAX];

static inline int remove_entry(const char* path, const struct stat* status, int kind,
                               struct FTW* place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static inline int run_in_scratch(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* parent = getenv("TMPDIR");
  if (rank == 0)
    CHECK(realpath(mkdtemp(text("%s/image-XXXXXX", parent ? parent : "/tmp")), scratch));
  MPI_Bcast(scratch, sizeof scratch, MPI_CHAR, 0, MPI_COMM_WORLD);
  CHECK_EQ(chdir(scratch), 0);
  run_cases(argc, argv);
  if (rank == 0) CHECK_EQ(nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

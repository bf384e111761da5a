// What every MPI-level test shares: checks, named cases, seeded data, and who talks to whom.
//
// A program is a list of TEST_CASEs, which all ranks run in the order written, with a barrier
// after each. Its first argument, if any, selects the cases whose titles contain it.
#pragma once

#include <mpi.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { kib = 1024, mib = 1024 * 1024 };

// Ranks in MPI_COMM_WORLD. Being globals, they also show that each rank has its own.
static int my_rank = -1;
static int world_size;
static int next_rank;      // Around a ring.
static int previous_rank;  // Around a ring.
static int partner;        // The first pairs with the last, and so on inwards.
static bool is_sender;     // The lower of a pair. The middle rank of an odd number is neither.
static bool is_receiver;   // The higher of a pair.

// Checks

static const char* current_title = "outside any case";
static char current_note[160];

/// Says which round of a loop is under way, should a check fail in it.
#define NOTE(...) (void)snprintf(current_note, sizeof current_note, __VA_ARGS__)

__attribute__((noreturn, format(printf, 3, 4), unused)) static void fail_at(const char* file,
                                                                            int line,
                                                                            const char* format,
                                                                            ...) {
  char reason[1024];
  va_list values;
  va_start(values, format);
  (void)vsnprintf(reason, sizeof reason, format, values);
  va_end(values);
  (void)fprintf(stderr, "%s:%d: rank %d of %d: %s\n  in: %s\n  %s\n", file, line, my_rank,
                world_size, reason, current_title, current_note);
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  if (initialized && !finalized) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  abort();
}

static inline void check_equal_at(const char* file, int line, const char* text, long long actual,
                                  long long expected) {
  if (actual != expected) fail_at(file, line, "%s is %lld, not %lld", text, actual, expected);
}

static inline int class_of(int error_code) {
  int error_class = -1;
  MPI_Error_class(error_code, &error_class);
  return error_class;
}

static inline int count_of(const MPI_Status* status, MPI_Datatype type) {
  int count = -1;
  MPI_Get_count(status, type, &count);
  return count;
}

static inline void check_status_at(const char* file, int line, const MPI_Status* status, int source,
                                   int tag, MPI_Datatype type, int count) {
  check_equal_at(file, line, "the status's source", status->MPI_SOURCE, source);
  check_equal_at(file, line, "the status's tag", status->MPI_TAG, tag);
  check_equal_at(file, line, "the status's count", count_of(status, type), count);
}

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
/// For integers. Handles and floating-point values go to CHECK.
#define CHECK_EQ(actual, expected) check_equal_at(__FILE__, __LINE__, #actual, actual, expected)
#define CHECK_CLASS(call, expected) CHECK_EQ(class_of(call), expected)
#define CHECK_STATUS(status, source, tag, type, count) \
  check_status_at(__FILE__, __LINE__, &(status), source, tag, type, count)

// Data

/// SplitMix64: the same numbers from the same seed on every rank and platform.
static inline uint64_t random_next(uint64_t* state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

static inline int random_below(uint64_t* state, int limit) {
  return (int)(random_next(state) % (uint64_t)limit);
}

static inline uint64_t seed_of(int first, int second) {
  return ((uint64_t)(uint32_t)first << 32U) | (uint32_t)second;
}

/// The numbers below `count` in a random order.
static inline void shuffle(uint64_t* state, int* order, int count) {
  for (int i = 0; i < count; ++i) {
    const int other = random_below(state, i + 1);
    order[i] = other == i ? i : order[other];
    order[other] = i;
  }
}

/// Zeroed memory, never null.
static inline void* allocate(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  CHECK(memory != NULL);
  return memory;
}

/// Bytes that depend on the seed and on their place. A shorter fill is a prefix of a longer one.
static inline void fill_bytes(void* buffer, size_t length, uint64_t seed) {
  unsigned char* bytes = buffer;
  size_t at = 0;
  for (; at + sizeof seed <= length; at += sizeof seed) {
    const uint64_t word = random_next(&seed);
    memcpy(bytes + at, &word, sizeof word);
  }
  const uint64_t word = random_next(&seed);
  memcpy(bytes + at, &word, length - at);
}

__attribute__((unused)) static void check_bytes_at(const char* file, int line, const void* buffer,
                                                   size_t length, uint64_t seed) {
  for (size_t at = 0; at < length; at += sizeof seed) {
    const uint64_t expected = random_next(&seed);
    uint64_t actual = expected;
    if (length - at >= sizeof actual) {
      memcpy(&actual, (const char*)buffer + at, sizeof actual);
    } else {
      memcpy(&actual, (const char*)buffer + at, length - at);
    }
    if (actual != expected) {
      fail_at(file, line, "the word at byte %zu of %zu is %llx, not %llx", at, length,
              (unsigned long long)actual, (unsigned long long)expected);
    }
  }
}

/// Checks for what fill_bytes wrote.
#define CHECK_BYTES(buffer, length, seed) check_bytes_at(__FILE__, __LINE__, buffer, length, seed)

/// Keeps a core busy without any communication.
static inline void compute_for(double seconds) {
  const double end = MPI_Wtime() + seconds;
  volatile uint64_t sink = 0;
  while (MPI_Wtime() < end) {
    for (int i = 0; i < 1000; ++i) sink = sink + 1;
  }
}

/// An empty message that tells a rank to go on. No other message uses its tag.
enum { signal_tag = 32000 };
static inline void signal_rank(int rank) {
  MPI_Send(NULL, 0, MPI_BYTE, rank, signal_tag, MPI_COMM_WORLD);
}
static inline void await_signal(int rank) {
  MPI_Recv(NULL, 0, MPI_BYTE, rank, signal_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/// Lets a check step aside on another MPI that is known to break it. Say how, beside the call.
static inline bool library_is(const char* name) {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(version, &length);
  return strncmp(version, name, strlen(name)) == 0;
}

// Cases

enum { most_cases = 64 };
static struct {
  const char* title;
  void (*run)(void);
} cases[most_cases];

#define TEST_CASE(title) TEST_CASE_EXPANDED(title, __COUNTER__)
#define TEST_CASE_EXPANDED(title, number) TEST_CASE_NUMBERED(title, number)
#define TEST_CASE_NUMBERED(text, number)                             \
  _Static_assert((number) < most_cases, "too many cases");           \
  static void case_##number(void);                                   \
  __attribute__((constructor)) static void add_case_##number(void) { \
    cases[number].title = (text);                                    \
    cases[number].run = case_##number;                               \
  }                                                                  \
  static void case_##number(void)

/// For a program that initializes and finalizes MPI itself.
static inline void run_cases(int argc, char** argv) {
  MPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &world_size);
  next_rank = (my_rank + 1) % world_size;
  previous_rank = (my_rank + world_size - 1) % world_size;
  partner = world_size - 1 - my_rank;
  is_sender = my_rank < partner;
  is_receiver = my_rank > partner;

  int cases_run = 0;
  for (int i = 0; i < most_cases; ++i) {
    if (cases[i].run == NULL || (argc > 1 && strstr(cases[i].title, argv[1]) == NULL)) continue;
    current_title = cases[i].title;
    current_note[0] = '\0';
    // Printed first, so that the last line of a job that hangs or crashes names the case.
    if (my_rank == 0) {
      puts(current_title);
      (void)fflush(stdout);
    }
    cases[i].run();
    MPI_Barrier(MPI_COMM_WORLD);
    ++cases_run;
  }
  current_title = "outside any case";
  CHECK(cases_run > 0);
}

static inline int run_program(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  run_cases(argc, argv);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

// Ways for the last rank to crash while the others wait for it.
#include "scenario.h"

static int* volatile bad_pointer = (int*)16;
static void (*volatile no_function)(void);

__attribute__((noinline)) static void store_badly(void) { *bad_pointer = 1; }

static void bad_store(void) {
  if (rank == size - 1) {
    fprintf(stderr, "about to crash");
    store_badly();
  }
  barrier();
}

static void bad_call(void) {
  if (rank == size - 1) no_function();
  barrier();
}

static void call_abort(void) {
  if (rank == size - 1) abort();
  barrier();
}

static void bad_buffer(void) {
  int values[4];
  if (rank == size - 1) {
    MPI_Sendrecv(bad_pointer, 4, MPI_INT, rank, 0, values, 4, MPI_INT, rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
  barrier();
}

__attribute__((noinline)) static int descend(int kibibytes) {
  volatile char frame[1024];
  frame[0] = 1;
  return kibibytes == 0 ? 0 : descend(kibibytes - 1) + frame[0];
}

// Uses `number` MiB of stack.
static void recurse(void) {
  if (rank == size - 1) printf("%d\n", descend(number * 1024));
  barrier();
}

SCENARIOS(SCENARIO(bad_store), SCENARIO(bad_call), SCENARIO(call_abort), SCENARIO(bad_buffer),
          SCENARIO(recurse))

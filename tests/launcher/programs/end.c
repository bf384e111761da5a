// Ways for a job to end. The last rank is the one at fault.
#include "scenario.h"

static int at_fault(void) { return rank == size - 1; }

static void abort_while_others_wait(void) {
  printf("line of rank %d\n", rank);
  barrier();
  if (at_fault()) {
    printf("last words");
    MPI_Abort(MPI_COMM_WORLD, number);
  }
  barrier();
}

static void abort_while_others_spin(void) {
  barrier();
  if (at_fault()) MPI_Abort(MPI_COMM_WORLD, number);
  for (volatile int forever = 1; forever;) continue;
}

// Rank 0 gets there last.
static void usage(void) {
  if (rank == 0) {
    receive_from(size - 1);
    printf("usage: end SCENARIO\n");
  } else if (at_fault()) {
    MPI_Send(NULL, 0, MPI_INT, 0, 7, MPI_COMM_WORLD);
  }
  MPI_Abort(MPI_COMM_WORLD, 3);
}

// The others fail too, once the last rank has gone.
static void fail_in_turn(void) {
  barrier();
  if (at_fault()) exit(number);
  usleep(300000);
  exit(99);
}

static void fail_after_finalize(void) {
  MPI_Finalize();
  if (at_fault()) exit(number);
  sleep(1);
  printf("rank %d finished\n", rank);
}

static void desert_waiters(void) {
  if (at_fault()) exit(0);
  receive_from(size - 1);
}

static void desert_pollers(void) {
  if (at_fault()) exit(0);
  for (int found = 0; !found;) MPI_Iprobe(size - 1, 7, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void never_finalize(void) {
  barrier();
  if (rank == 0) usleep(1500000);
  exit(0);
}

static void receive_in_ring(void) { receive_from((rank + 1) % size); }

static void miss_barrier(void) {
  if (at_fault()) receive_from(0);
  barrier();
}

static void come_late(void) {
  if (at_fault()) usleep(1500000);
  barrier();
}

static void bad_argument(void) {
  if (at_fault()) MPI_Send(NULL, 0, MPI_INT, 4711, 7, MPI_COMM_WORLD);
  barrier();
}

SCENARIOS(SCENARIO(abort_while_others_wait), SCENARIO(abort_while_others_spin), SCENARIO(usage),
          SCENARIO(fail_in_turn), SCENARIO(fail_after_finalize), SCENARIO(desert_waiters),
          SCENARIO(desert_pollers), SCENARIO(never_finalize), SCENARIO(receive_in_ring),
          SCENARIO(miss_barrier), SCENARIO(come_late), SCENARIO(bad_argument))

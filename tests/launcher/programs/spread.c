// What there is to see of a job of several processes.
#include "scenario.h"

// Rank 0 lists, for each rank, the lowest rank of its process.
static void neighbours(void) {
  MPI_Comm process;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &process);
  int lowest;
  MPI_Allreduce(&rank, &lowest, 1, MPI_INT, MPI_MIN, process);
  int* all = malloc(size * sizeof *all);
  MPI_Gather(&lowest, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
  for (int i = 0; rank == 0 && i < size; i++) printf("%d%c", all[i], i + 1 < size ? ' ' : '\n');
  free(all);
}

// Rank 0 runs the shell command in COMMAND.
static void run_child(void) {
  if (rank == 0 && system(getenv("COMMAND")) != 0) MPI_Abort(MPI_COMM_WORLD, 9);
  barrier();
}

static void announce(void) {
  barrier();
  if (rank == 0) printf("ready\n");
  fflush(stdout);
}

// For `number` seconds, without a call to MPI.
static void compute(void) {
  announce();
  for (const double end = MPI_Wtime() + number; MPI_Wtime() < end;) continue;
  barrier();
}

// The others wait in MPI until rank 0 has read a line.
static void await_input(void) {
  announce();
  if (rank == 0) getchar();
  barrier();
}

// A token goes round, so that at most one rank is awake at a time.
static void relay_race(void) {
  for (int lap = 0; lap < number; lap++) {
    if (rank != 0) receive_from(rank - 1);
    MPI_Send(NULL, 0, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD);
    if (rank == 0) receive_from(size - 1);
  }
}

// After `number` barriers, rank 0 misses one.
static void miss_a_barrier(void) {
  for (int i = 0; i < number; i++) barrier();
  if (rank == 0) receive_from(1);
  barrier();
}

static void leave_abruptly(void) {
  barrier();
  if (rank == size - 1) _exit(0);
  receive_from(size - 1);
}

SCENARIOS(SCENARIO(neighbours), SCENARIO(run_child), SCENARIO(compute), SCENARIO(await_input),
          SCENARIO(relay_race), SCENARIO(miss_a_barrier), SCENARIO(leave_abruptly))

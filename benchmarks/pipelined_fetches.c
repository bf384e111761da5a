// What pipelining gains: rank 0 makes 1,000 fetch-and-adds on the last rank, flushing after each
// and then only after all. Prints the median of several rounds.
//
//   vmpirun -n 2 --processes 2 pipelined_fetches
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { fetches = 1000, rounds = 31 };

static double time_fetches(bool pipelined, int target, MPI_Win win) {
  static long tickets[fetches];
  const long one = 1;
  const double start = MPI_Wtime();
  for (int i = 0; i < fetches; ++i) {
    MPI_Fetch_and_op(&one, &tickets[i], MPI_LONG, target, 0, MPI_SUM, win);
    if (!pipelined) MPI_Win_flush(target, win);
  }
  MPI_Win_flush(target, win);
  const double seconds = MPI_Wtime() - start;
  for (int i = 0; i < fetches; ++i) {
    if (tickets[i] == tickets[0] + i) continue;
    (void)fprintf(stderr, "ticket %d is %ld, after %ld\n", i, tickets[i], tickets[0]);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  return seconds;
}

static int compare(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double median_time(bool pipelined, int target, MPI_Win win) {
  double seconds[rounds];
  for (int round = 0; round < rounds; ++round)
    seconds[round] = time_fetches(pipelined, target, win);
  qsort(seconds, rounds, sizeof *seconds, compare);
  return seconds[rounds / 2];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long counter = 0;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, size - 1, 0, win);
    const double flushed = median_time(false, size - 1, win);
    const double pipelined = median_time(true, size - 1, win);
    MPI_Win_unlock(size - 1, win);
    printf("%d fetch-and-adds: %.0f us flushed one by one, %.0f us pipelined, %.1f times faster\n",
           fetches, flushed * 1e6, pipelined * 1e6, flushed / pipelined);
  }
  MPI_Win_free(&win);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

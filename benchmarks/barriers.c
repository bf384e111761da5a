// The time of a barrier, in microseconds: see docs/barriers.md.
#include <stdio.h>
#include <stdlib.h>
#include <vmpi.h>

enum { batches = 15, batch_size = 1000 };

static void plain(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void named(void) {
  VMPI_Barrier_notify(1, 0, MPI_COMM_WORLD);
  VMPI_Barrier_wait(1, 0, MPI_COMM_WORLD);
}

static int compare(const void* left, const void* right) {
  const double difference = *(const double*)left - *(const double*)right;
  return (difference > 0) - (difference < 0);
}

static double median_time(void (*barrier)(void)) {
  double times[batches];
  for (int batch = 0; batch < batches; ++batch) {
    const double start = MPI_Wtime();
    for (int i = 0; i < batch_size; ++i) barrier();
    times[batch] = (MPI_Wtime() - start) / batch_size * 1e6;
  }
  qsort(times, batches, sizeof times[0], compare);
  return times[batches / 2];
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const double plain_time = median_time(plain);
  const double named_time = median_time(named);
  if (rank == 0) printf("MPI_Barrier %.2f, named %.2f\n", plain_time, named_time);
  return MPI_Finalize();
}

// The usual hybrid program: OpenMP threads compute, and the main thread communicates.
#include "harness.h"

static int team_size;

TEST_CASE("the main thread of a parallel region communicates while the others compute") {
  enum { cells = 300 };
  long total = 0;
  long work = 0;
#pragma omp parallel num_threads(team_size)
  for (int step = 1; step <= 5; ++step) {
#pragma omp master
    {
      int is_main = 0;
      MPI_Is_thread_main(&is_main);
      CHECK(is_main);
      long value = (long)my_rank * step;
      MPI_Sendrecv_replace(&value, 1, MPI_LONG, next_rank, 0, previous_rank, 0, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
      total += value;
    }
#pragma omp for schedule(dynamic, 10) reduction(+ : work)
    for (int cell = 0; cell < cells; ++cell) work += step;
  }
  CHECK_EQ(total, 15L * previous_rank);
  MPI_Allreduce(MPI_IN_PLACE, &work, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  CHECK_EQ(work, 15L * cells * world_size);
}

TEST_CASE("parallel loops and collectives take turns on one buffer") {
  enum { cells = 5000 };
  static int values[cells];
  for (int step = 0; step < 5; ++step) {
#pragma omp parallel for num_threads(team_size)
    for (int cell = 0; cell < cells; ++cell) values[cell] = cell + step;
    MPI_Allreduce(MPI_IN_PLACE, values, cells, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#pragma omp parallel for num_threads(team_size)
    for (int cell = 0; cell < cells; ++cell) {
      CHECK_EQ(values[cell], (long long)(cell + step) * world_size);
    }
  }
}

int main(int argc, char** argv) {
  int provided = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  team_size = provided >= MPI_THREAD_FUNNELED ? 3 : 1;
  run_cases(argc, argv);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

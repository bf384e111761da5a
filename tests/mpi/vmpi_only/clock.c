// What a program may assume of MPI_Wtime.
#include "harness.h"

TEST_CASE("the clock is global exactly when the job has one host") {
  char own[MPI_MAX_PROCESSOR_NAME] = {0};
  char first[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_processor_name(own, &length);
  memcpy(first, own, sizeof own);
  MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
  int one_host = strcmp(own, first) == 0;
  MPI_Allreduce(MPI_IN_PLACE, &one_host, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);

  int* global = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, &global, &found);
  CHECK(found && *global == one_host);

  const double sent = MPI_Wtime();
  double earlier = 0;
  MPI_Sendrecv(&sent, 1, MPI_DOUBLE, next_rank, 0, &earlier, 1, MPI_DOUBLE, previous_rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK(!one_host || earlier <= MPI_Wtime());
}

int main(int argc, char** argv) { return run_program(argc, argv); }

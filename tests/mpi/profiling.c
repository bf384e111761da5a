// A tool replaces MPI_ functions and reaches the real ones through PMPI_.
#include "harness.h"

static int sends;
static int barriers;
static int waits;

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  ++sends;
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  ++waits;
  return PMPI_Wait(request, status);
}

TEST_CASE("wrappers see their own rank's calls, and no others") {
  sends = barriers = waits = 0;
  for (int round = 0; round <= my_rank % 3; ++round) {
    int value = -1;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(&round, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(value, round);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_EQ(sends, my_rank % 3 + 1);
  CHECK_EQ(waits, my_rank % 3 + 1);
  CHECK_EQ(barriers, 1);
}

TEST_CASE("neither PMPI_ calls nor MPI's own workings pass through the wrappers") {
  sends = barriers = waits = 0;
  int value = 1;
  MPI_Comm copy;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, next_rank, 0, previous_rank, 0, copy, MPI_STATUS_IGNORE);
  PMPI_Barrier(copy);
  MPI_Comm_free(&copy);
  CHECK_EQ(value, world_size);
  CHECK_EQ(sends + barriers + waits, 0);
}

TEST_CASE("MPI_Pcontrol does nothing when no tool replaces it") {
  CHECK_EQ(MPI_Pcontrol(1), MPI_SUCCESS);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

// In each case rank 2 makes a mistake under the default error handler, which must end the job.
// CMakeLists.txt runs one case at a time and lists what its message must say.
#include "harness.h"

enum { culprit = 2 };
static int data[2];

TEST_CASE("bad_rank") {
  if (my_rank == culprit) MPI_Send(data, 1, MPI_INT, 4711, 0, MPI_COMM_WORLD);
}

TEST_CASE("bad_tag") {
  MPI_Request request;
  if (my_rank == culprit) MPI_Irecv(data, 1, MPI_INT, 0, -4711, MPI_COMM_WORLD, &request);
}

TEST_CASE("bad_count") {
  MPI_Allreduce(MPI_IN_PLACE, data, my_rank == culprit ? -4711 : 1, MPI_INT, MPI_SUM,
                MPI_COMM_WORLD);
}

TEST_CASE("bad_root") {
  MPI_Bcast(data, 1, MPI_INT, my_rank == culprit ? 4711 : 0, MPI_COMM_WORLD);
}

TEST_CASE("truncation") {
  static char message[4711];
  if (my_rank == 0) MPI_Send(message, sizeof message, MPI_BYTE, culprit, 0, MPI_COMM_WORLD);
  if (my_rank == culprit) MPI_Recv(data, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

TEST_CASE("unimplemented") {
  MPI_Comm children;
  if (my_rank != culprit) return;
  MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children,
                 MPI_ERRCODES_IGNORE);
}

TEST_CASE("outside_window") {
  MPI_Win win;
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  if (my_rank == culprit) MPI_Put(data, 1, MPI_BYTE, 0, 4711, 1, MPI_BYTE, win);
}

TEST_CASE("open_epoch") {
  MPI_Win win;
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  if (my_rank == culprit) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

// When ranks may enter and leave collectives, barriers above all.
#include "harness.h"

/// Each rank in turn is late. Until it enters, nobody may tell it that they have left.
static void check_barrier(MPI_Comm comm, void (*barrier)(MPI_Comm)) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  for (int late = 0; late < size; late += 1 + size / 8) {
    NOTE("rank %d of %d is late", late, size);
    for (const double end = MPI_Wtime() + 0.001; rank == late && MPI_Wtime() < end;) {
      int someone_left = 1;
      MPI_Iprobe(MPI_ANY_SOURCE, late, comm, &someone_left, MPI_STATUS_IGNORE);
      CHECK(!someone_left);
    }
    barrier(comm);
    if (rank != late) MPI_Send(NULL, 0, MPI_BYTE, late, late, comm);
    for (int i = 1; rank == late && i < size; ++i) {
      MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, late, comm, MPI_STATUS_IGNORE);
    }
  }
}

static void blocking(MPI_Comm comm) { MPI_Barrier(comm); }

static void nonblocking(MPI_Comm comm) {
  MPI_Request request;
  MPI_Ibarrier(comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE("a blocking barrier waits for a late rank") { check_barrier(MPI_COMM_WORLD, blocking); }

TEST_CASE("a nonblocking barrier waits for a late rank") {
  check_barrier(MPI_COMM_WORLD, nonblocking);
}

static MPI_Request persistent_barrier;

static void restart(MPI_Comm comm) {
  CHECK(comm == MPI_COMM_WORLD);
  MPI_Start(&persistent_barrier);
  MPI_Wait(&persistent_barrier, MPI_STATUS_IGNORE);
}

TEST_CASE("a persistent barrier waits for a late rank each time") {
  MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &persistent_barrier);
  check_barrier(MPI_COMM_WORLD, restart);
  MPI_Request_free(&persistent_barrier);
}

TEST_CASE("a barrier on part of the world waits for that part alone") {
  MPI_Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank % 2, -my_rank, &part);
  for (int turn = 0; turn < 2; ++turn) {
    if (my_rank % 2 == turn) check_barrier(part, blocking);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Comm_free(&part);
}

TEST_CASE("ranks may start collectives on two communicators in opposite orders") {
  MPI_Comm comms[2];
  MPI_Request requests[2];
  int sums[2] = {1, 2};
  for (int i = 0; i < 2; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  for (int i = 0; i < 2; ++i) {
    const int which = (i + my_rank) % 2;
    MPI_Iallreduce(MPI_IN_PLACE, &sums[which], 1, MPI_INT, MPI_SUM, comms[which], &requests[i]);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; ++i) {
    CHECK_EQ(sums[i], (i + 1L) * world_size);
    MPI_Comm_free(&comms[i]);
  }
}

TEST_CASE("a rank may run many collectives ahead of a slow one") {
  enum { rounds = 500 };
  if (my_rank == world_size - 1) compute_for(0.005);
  for (int round = 0; round < rounds; ++round) {
    int value = my_rank == 0 ? round : -1;
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    CHECK_EQ(value, round);
  }
  if (my_rank == 0) compute_for(0.005);
  for (int round = 0; round < rounds; ++round) {
    int sum = -1;
    MPI_Reduce(&round, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    CHECK_EQ(sum, my_rank == 0 ? round * world_size : -1);
  }
}

int main(int argc, char** argv) { return run_program(argc, argv); }

// Messages of more bytes than an int can count. The sender's pages stay untouched but for a few
// marks, so only the receiver pays for memory.
#include "harness.h"

static const size_t length = (2048 + 2) * (size_t)mib;
enum { mark_length = 4 * kib, mark_count = 9 };
static char* buffer;

/// Marks are evenly spread, and the last lies wholly beyond 2 GiB.
static char* mark(int index) { return buffer + (length - mark_length) / (mark_count - 1) * index; }

static void write_marks(int round) {
  for (int i = 0; i < mark_count; ++i) fill_bytes(mark(i), mark_length, seed_of(round, i));
}

static void check_marks(int round) {
  for (int i = 0; i < mark_count; ++i) CHECK_BYTES(mark(i), mark_length, seed_of(round, i));
}

TEST_CASE("an int count of doubles carries more than 2 GiB, and the status counts them all") {
  const int count = (int)(length / sizeof(double));
  if (is_sender) {
    write_marks(1);
    MPI_Send(buffer, count, MPI_DOUBLE, partner, 0, MPI_COMM_WORLD);
  } else if (is_receiver) {
    MPI_Status status;
    MPI_Recv(buffer, count, MPI_DOUBLE, partner, 0, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, partner, 0, MPI_DOUBLE, count);
    MPI_Count elements = 0;
    MPI_Get_elements_x(&status, MPI_DOUBLE, &elements);
    CHECK_EQ(elements, count);
    check_marks(1);
  }
}

TEST_CASE("a broadcast carries one item of more than 2 GiB") {
  MPI_Datatype type;
  MPI_Type_contiguous((int)(length / sizeof(int)), MPI_INT, &type);
  MPI_Type_commit(&type);
  if (my_rank == 0) write_marks(2);
  MPI_Bcast(buffer, 1, type, 0, MPI_COMM_WORLD);
  check_marks(2);
  MPI_Type_free(&type);
}

#if MPI_VERSION >= 4
TEST_CASE("a 64-bit count carries more than 2 GiB, which an int count calls MPI_UNDEFINED") {
  if (is_sender) {
    write_marks(3);
    MPI_Request request;
    MPI_Isend_c(buffer, (MPI_Count)length, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (is_receiver) {
    MPI_Status statuses[2];
    MPI_Probe(partner, 0, MPI_COMM_WORLD, &statuses[0]);
    MPI_Recv_c(buffer, (MPI_Count)length, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &statuses[1]);
    for (int i = 0; i < 2; ++i) {
      MPI_Count count = 0;
      MPI_Get_count_c(&statuses[i], MPI_BYTE, &count);
      CHECK_EQ(count, (MPI_Count)length);
      CHECK_EQ(count_of(&statuses[i], MPI_BYTE), MPI_UNDEFINED);
    }
    check_marks(3);
  }
}
#endif

int main(int argc, char** argv) {
  buffer = allocate(length, 1);
  return run_program(argc, argv);
}

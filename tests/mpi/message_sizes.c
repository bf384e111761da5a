// Every length near a power of two, since that is where implementations change protocol.
#include "harness.h"

enum { guard_length = 64, tag = 5 };

typedef void Transfer(const char* out, char* in, int length, MPI_Status* status);

/// Runs `transfer` at each length, and checks the data from `source` and the bytes after it.
static void check_each_length(Transfer* transfer, int source) {
  const int longest = world_size <= 4 ? 4 * mib : world_size <= 16 ? 512 * kib : 128 * kib;
  char* out = allocate(longest + 2, 1);
  char* in = allocate(longest + 2 + guard_length, 1);
  for (int power = 1; power <= longest; power *= 2) {
    for (int length = power - 1; length <= power + 1; ++length) {
      NOTE("%d bytes", length);
      const int skew = length % 2;  // Odd lengths also start at odd addresses.
      fill_bytes(out + skew, length, seed_of(my_rank, length));
      fill_bytes(in + skew + length, guard_length, 0);
      MPI_Status status;
      transfer(out + skew, in + skew, length, &status);
      CHECK_STATUS(status, source, tag, MPI_BYTE, length);
      CHECK_BYTES(in + skew, length, seed_of(source, length));
      CHECK_BYTES(in + skew + length, guard_length, 0);
    }
  }
  free(out);
  free(in);
}

static void receive_first(const char* out, char* in, int length, MPI_Status* status) {
  MPI_Request request;
  MPI_Irecv(in, length + guard_length, MPI_BYTE, previous_rank, tag, MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD);
  MPI_Wait(&request, status);
}

TEST_CASE("an expected message of any length arrives whole") {
  check_each_length(receive_first, previous_rank);
}

static void send_first(const char* out, char* in, int length, MPI_Status* status) {
  MPI_Request request;
  MPI_Isend(out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD, &request);
  MPI_Probe(previous_rank, tag, MPI_COMM_WORLD, status);
  CHECK_STATUS(*status, previous_rank, tag, MPI_BYTE, length);
  MPI_Recv(in, length + guard_length, MPI_BYTE, previous_rank, tag, MPI_COMM_WORLD, status);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST_CASE("an unexpected message of any length arrives whole") {
  check_each_length(send_first, previous_rank);
}

static void ping_pong(const char* out, char* in, int length, MPI_Status* status) {
  if (is_sender) {
    MPI_Send(out, length, MPI_BYTE, partner, tag, MPI_COMM_WORLD);
    MPI_Recv(in, length, MPI_BYTE, partner, tag, MPI_COMM_WORLD, status);
  } else {
    MPI_Recv(in, length, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, status);
    MPI_Ssend(out, length, MPI_BYTE, partner, tag, MPI_COMM_WORLD);
  }
}

TEST_CASE("blocking calls carry any length there and back") {
  if (partner != my_rank) check_each_length(ping_pong, partner);
}

static void to_self(const char* out, char* in, int length, MPI_Status* status) {
  MPI_Request request;
  if (length % 2 == 0) {
    MPI_Irecv(in, length, MPI_BYTE, my_rank, tag, MPI_COMM_WORLD, &request);
    MPI_Send(out, length, MPI_BYTE, my_rank, tag, MPI_COMM_WORLD);
    MPI_Wait(&request, status);
  } else {
    MPI_Isend(out, length, MPI_BYTE, my_rank, tag, MPI_COMM_WORLD, &request);
    MPI_Recv(in, length, MPI_BYTE, my_rank, tag, MPI_COMM_WORLD, status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

TEST_CASE("a rank can send itself any length") { check_each_length(to_self, my_rank); }

static void shift(const char* out, char* in, int length, MPI_Status* status) {
  MPI_Sendrecv(out, length, MPI_BYTE, previous_rank, tag, in, length, MPI_BYTE, next_rank, tag,
               MPI_COMM_WORLD, status);
}

TEST_CASE("MPI_Sendrecv shifts any length around a ring") { check_each_length(shift, next_rank); }

static void shift_in_place(const char* out, char* in, int length, MPI_Status* status) {
  memcpy(in, out, length);
  MPI_Sendrecv_replace(in, length, MPI_BYTE, next_rank, tag, previous_rank, tag, MPI_COMM_WORLD,
                       status);
}

TEST_CASE("MPI_Sendrecv_replace shifts any length around a ring") {
  check_each_length(shift_in_place, previous_rank);
}

TEST_CASE("every short length arrives whole") {
  enum { longest = 600 };
  char out[longest];
  char in[longest + guard_length];
  for (int length = 0; length <= longest; ++length) {
    NOTE("%d bytes", length);
    fill_bytes(out, length, seed_of(my_rank, length));
    fill_bytes(in + length, guard_length, 0);
    MPI_Status status;
    shift(out, in, length, &status);
    CHECK_STATUS(status, next_rank, tag, MPI_BYTE, length);
    CHECK_BYTES(in, length, seed_of(next_rank, length));
    CHECK_BYTES(in + length, guard_length, 0);
  }
}

int main(int argc, char** argv) { return run_program(argc, argv); }

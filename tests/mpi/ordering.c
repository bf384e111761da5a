// Which message matches which receive.
#include "harness.h"

enum { longest = 100 * kib };
static const int lengths[] = {longest, 4, 0, 9000, 100, 40 * kib, 16, 1000};
enum { message_count = LENGTH(lengths) };
static char out[message_count][longest];
static char in[message_count][longest];

static void send_mixed_lengths(MPI_Request* requests) {
  for (int i = 0; i < message_count; ++i) {
    fill_bytes(out[i], lengths[i], seed_of(my_rank, i));
    (i % 3 == 2 ? MPI_Issend : MPI_Isend)(out[i], lengths[i], MPI_BYTE, next_rank, 7,
                                          MPI_COMM_WORLD, &requests[i]);
  }
}

/// The four ways to ask for a message from the previous rank with tag 7.
static int source_in(int pattern) { return pattern % 2 == 0 ? previous_rank : MPI_ANY_SOURCE; }
static int tag_in(int pattern) { return pattern % 4 < 2 ? 7 : MPI_ANY_TAG; }

TEST_CASE("short messages do not overtake long ones, and receives match in posting order") {
  for (int round = 0; round < 8; ++round) {
    const bool expected = round < 4;
    MPI_Request sends[message_count];
    MPI_Request receives[message_count];
    if (!expected) {
      send_mixed_lengths(sends);
      MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < message_count; ++i) {
      MPI_Irecv(in[i], longest, MPI_BYTE, source_in(round + 3 * i), tag_in(round + 3 * i),
                MPI_COMM_WORLD, &receives[i]);
    }
    if (expected) {
      MPI_Barrier(MPI_COMM_WORLD);
      send_mixed_lengths(sends);
    }
    for (int i = message_count - 1; i >= 0; --i) {
      NOTE("round %d, message %d", round, i);
      MPI_Status status;
      MPI_Wait(&receives[i], &status);
      CHECK_STATUS(status, previous_rank, 7, MPI_BYTE, lengths[i]);
      CHECK_BYTES(in[i], lengths[i], seed_of(previous_rank, i));
    }
    MPI_Waitall(message_count, sends, MPI_STATUSES_IGNORE);
  }
}

TEST_CASE("a tag picks its earliest message, and a wildcard the earliest of those left") {
  const int tags[] = {32767, 0, 256, 0, 32767, 1, 256, 0};
  const int values[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const int asked[] = {1, 0, MPI_ANY_TAG, 32767, MPI_ANY_TAG, 256, MPI_ANY_TAG, 0};
  const int found[] = {5, 1, 0, 4, 2, 6, 3, 7};
  MPI_Request sends[LENGTH(tags)];
  for (int i = 0; i < LENGTH(tags); ++i) {
    MPI_Isend(&values[i], 1, MPI_INT, next_rank, tags[i], MPI_COMM_WORLD, &sends[i]);
  }
  for (int i = 0; i < LENGTH(tags); ++i) {
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, source_in(i), asked[i], MPI_COMM_WORLD, &status);
    CHECK_EQ(value, found[i]);
    CHECK_STATUS(status, previous_rank, tags[found[i]], MPI_INT, 1);
  }
  MPI_Waitall(LENGTH(tags), sends, MPI_STATUSES_IGNORE);
}

TEST_CASE("tags that differ in one bit, up to MPI_TAG_UB, are told apart") {
  int* bound = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
  CHECK(found && *bound >= 32767);
  int tags[32] = {*bound};
  int count = 1;
  for (long bit = 1; bit < *bound; bit *= 2) tags[count++] = (int)bit;
  MPI_Request sends[LENGTH(tags)];
  for (int i = 0; i < count; ++i) {
    MPI_Isend(&tags[i], 1, MPI_INT, next_rank, tags[i], MPI_COMM_WORLD, &sends[i]);
  }
  for (int i = count - 1; i >= 0; --i) {
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, previous_rank, tags[i], MPI_COMM_WORLD, &status);
    CHECK_EQ(value, tags[i]);
    CHECK_STATUS(status, previous_rank, tags[i], MPI_INT, 1);
  }
  MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
}

TEST_CASE("MPI_ANY_SOURCE keeps each sender's order when all send to one") {
  enum { rounds = 200 };
  if (my_rank != 0) {
    for (int i = 0; i < rounds; ++i) MPI_Send(&i, 1, MPI_INT, 0, my_rank, MPI_COMM_WORLD);
    return;
  }
  int* received = allocate(world_size, sizeof(int));
  for (int i = 0; i < rounds * (world_size - 1); ++i) {
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK_EQ(status.MPI_TAG, status.MPI_SOURCE);
    CHECK_EQ(value, received[status.MPI_SOURCE]++);
  }
  for (int source = 1; source < world_size; ++source) CHECK_EQ(received[source], rounds);
  free(received);
}

TEST_CASE("a named source is picked from among all the others") {
  MPI_Request* sends = allocate(world_size, sizeof(MPI_Request));
  for (int to = 0; to < world_size; ++to) {
    MPI_Isend(&my_rank, 1, MPI_INT, to, 0, MPI_COMM_WORLD, &sends[to]);
  }
  for (int from = world_size - 1; from >= 0; --from) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, from, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(value, from);
  }
  MPI_Waitall(world_size, sends, MPI_STATUSES_IGNORE);
  free(sends);
}

TEST_CASE("a wildcard sees no other communicator's message and no collective's") {
  MPI_Comm other;
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  int value = -1;
  MPI_Request wildcard;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, other, &wildcard);

  int token = my_rank;
  MPI_Sendrecv_replace(&token, 1, MPI_INT, next_rank, 0, previous_rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(&token, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Bcast(&token, 1, MPI_INT, 0, other);
  MPI_Allreduce(MPI_IN_PLACE, &token, 1, MPI_INT, MPI_SUM, other);
  CHECK_EQ(token, (long long)world_size * (world_size - 1));
  int done = 1;
  MPI_Test(&wildcard, &done, MPI_STATUS_IGNORE);
  CHECK(!done);
  MPI_Barrier(other);

  MPI_Send(&my_rank, 1, MPI_INT, next_rank, 3, other);
  MPI_Status status;
  MPI_Wait(&wildcard, &status);
  CHECK_STATUS(status, previous_rank, 3, MPI_INT, 1);
  CHECK_EQ(value, previous_rank);
  MPI_Comm_free(&other);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

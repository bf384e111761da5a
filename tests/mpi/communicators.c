// Making, comparing and freeing communicators.
#include "harness.h"

static int rank_in(MPI_Comm comm) {
  int rank = -1;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

static int size_of(MPI_Comm comm) {
  int size = -1;
  MPI_Comm_size(comm, &size);
  return size;
}

static int compare(MPI_Comm first, MPI_Comm second) {
  int result = -1;
  MPI_Comm_compare(first, second, &result);
  return result;
}

/// Checks that `comm` holds the world ranks `members`, in that order. It sends first, so that a
/// message may reach a rank that is still inside the call that makes the communicator.
static void check_members(MPI_Comm comm, const int* members, int count) {
  CHECK_EQ(size_of(comm), count);
  const int rank = rank_in(comm);
  CHECK_EQ(members[rank], my_rank);
  const int behind = (rank + count - 1) % count;
  int value = my_rank;
  MPI_Status status;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % count, 0, MPI_ANY_SOURCE, 0, comm, &status);
  CHECK_STATUS(status, behind, 0, MPI_INT, 1);
  CHECK_EQ(value, members[behind]);

  int* gathered = allocate(count, sizeof(int));
  MPI_Allgather(&my_rank, 1, MPI_INT, gathered, 1, MPI_INT, comm);
  for (int i = 0; i < count; ++i) CHECK_EQ(gathered[i], members[i]);
  free(gathered);
}

/// The same, for members first, first + step, and so on.
static void check_range(MPI_Comm comm, int first, int step, int count) {
  int* members = allocate(count, sizeof(int));
  for (int i = 0; i < count; ++i) members[i] = first + i * step;
  check_members(comm, members, count);
  free(members);
}

static MPI_Group group_of(const int* members, int count) {
  MPI_Group world;
  MPI_Group group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, count, members, &group);
  MPI_Group_free(&world);
  return group;
}

TEST_CASE("the predefined communicators hold everyone and oneself") {
  check_range(MPI_COMM_WORLD, 0, 1, world_size);
  check_range(MPI_COMM_SELF, my_rank, 1, 1);
  int inter = 1;
  MPI_Comm_test_inter(MPI_COMM_WORLD, &inter);
  CHECK(!inter);
}

TEST_CASE("a duplicate has the same members, and its handle is null once freed") {
  MPI_Comm copies[3];
  MPI_Comm_dup(MPI_COMM_WORLD, &copies[0]);
  check_range(copies[0], 0, 1, world_size);
  MPI_Comm_dup_with_info(copies[0], MPI_INFO_NULL, &copies[1]);
  MPI_Comm_free(&copies[0]);
  CHECK(copies[0] == MPI_COMM_NULL);
  check_range(copies[1], 0, 1, world_size);
  MPI_Comm_dup(MPI_COMM_SELF, &copies[2]);
  check_range(copies[2], my_rank, 1, 1);
  MPI_Comm_free(&copies[1]);
  MPI_Comm_free(&copies[2]);
}

TEST_CASE("MPI_Comm_idup returns without waiting for other ranks, and several can be pending") {
  enum { count = 3 };
  MPI_Comm copies[count];
  MPI_Request requests[count];
  if (my_rank > 0) await_signal(previous_rank);
  for (int i = 0; i < count; ++i) MPI_Comm_idup(MPI_COMM_WORLD, &copies[i], &requests[i]);
  if (next_rank > 0) signal_rank(next_rank);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);

  const int values[count] = {0, 1, 2};
  for (int i = 0; i < count; ++i) {
    MPI_Isend(&values[i], 1, MPI_INT, next_rank, 0, copies[i], &requests[i]);
  }
  for (int i = count - 1; i >= 0; --i) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, previous_rank, 0, copies[i], MPI_STATUS_IGNORE);
    CHECK_EQ(value, i);
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < count; ++i) {
    check_range(copies[i], 0, 1, world_size);
    MPI_Comm_free(&copies[i]);
  }
}

TEST_CASE("a split orders by key, then by old rank, and leaves out MPI_UNDEFINED") {
  const int some_colors[] = {0, 2147483647, 5, MPI_UNDEFINED};
  const int some_keys[] = {-2147483647 - 1, -1, 0, 2147483647};
  int* colors = allocate(world_size, sizeof(int));
  int* keys = allocate(world_size, sizeof(int));
  int* members = allocate(world_size, sizeof(int));
  for (int round = 0; round < 12; ++round) {
    NOTE("round %d", round);
    uint64_t state = round;
    for (int rank = 0; rank < world_size; ++rank) {
      colors[rank] = some_colors[random_below(&state, 1 + round % LENGTH(some_colors))];
      keys[rank] = some_keys[random_below(&state, LENGTH(some_keys))];
    }
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, colors[my_rank], keys[my_rank], &part);
    CHECK_EQ(part == MPI_COMM_NULL, colors[my_rank] == MPI_UNDEFINED);
    if (part == MPI_COMM_NULL) continue;
    int count = 0;
    for (int k = 0; k < LENGTH(some_keys); ++k) {
      for (int rank = 0; rank < world_size; ++rank) {
        if (colors[rank] == colors[my_rank] && keys[rank] == some_keys[k]) members[count++] = rank;
      }
    }
    check_members(part, members, count);
    MPI_Comm_free(&part);
  }
  free(colors);
  free(keys);
  free(members);
}

TEST_CASE("splits nest down to single ranks, and outlive their parents") {
  MPI_Comm comm;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -my_rank, &comm);
  for (int first = world_size - 1, step = -1, count = world_size; count > 1; step *= 2) {
    const int side = rank_in(comm) % 2;
    MPI_Comm half;
    MPI_Comm_split(comm, side, 0, &half);
    MPI_Comm_free(&comm);
    comm = half;
    first += side * step;
    count = (count + 1 - side) / 2;
    check_range(comm, first, 2 * step, count);
  }
  CHECK_EQ(compare(comm, MPI_COMM_SELF), MPI_CONGRUENT);
  MPI_Comm_free(&comm);
}

TEST_CASE("MPI_COMM_TYPE_SHARED partitions the world, in the order of the keys") {
  MPI_Comm shared;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -my_rank, MPI_INFO_NULL, &shared);
  int leader = -1;
  MPI_Allreduce(&my_rank, &leader, 1, MPI_INT, MPI_MAX, shared);
  MPI_Comm by_leader;
  MPI_Comm_split(MPI_COMM_WORLD, leader, -my_rank, &by_leader);
  CHECK_EQ(compare(shared, by_leader), MPI_CONGRUENT);
  MPI_Comm_free(&by_leader);
  MPI_Comm_free(&shared);

  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_UNDEFINED, 0, MPI_INFO_NULL, &shared);
  CHECK(shared == MPI_COMM_NULL);
}

TEST_CASE("MPI_Comm_create takes disjoint groups in any order, and gives outsiders null") {
  int* order = allocate(world_size, sizeof(int));
  uint64_t state = 3;
  shuffle(&state, order, world_size);
  int place = 0;
  while (order[place] != my_rank) ++place;
  const int count = (world_size + 2) / 3;
  for (int groups = 0; groups <= (world_size > 1 ? 2 : 1); ++groups) {
    NOTE("%d groups", groups);
    const bool is_member = place / count < groups;
    const int* members = order + (is_member ? place / count * count : 0);
    MPI_Group group = groups == 1 || is_member ? group_of(members, count) : MPI_GROUP_EMPTY;
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    if (group != MPI_GROUP_EMPTY) MPI_Group_free(&group);
    CHECK_EQ(comm != MPI_COMM_NULL, is_member);
    if (!is_member) continue;
    check_members(comm, members, count);
    MPI_Comm_free(&comm);
  }
  free(order);
}

TEST_CASE("MPI_Comm_create_group involves only its members, and no user message") {
  if (library_is("Open MPI")) return;  // The wildcard takes its internal messages.
  int value = -1;
  MPI_Request wildcard;
  MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
  // Overlapping pairs of neighbours, all with the same tag.
  MPI_Comm pairs[2] = {MPI_COMM_NULL, MPI_COMM_NULL};
  for (int i = 0; i < 2; ++i) {
    const int members[] = {my_rank + i, my_rank + i - 1};
    if (members[1] < 0 || members[0] == world_size) continue;
    MPI_Group group = group_of(members, 2);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 7, &pairs[i]);
    MPI_Group_free(&group);
    check_members(pairs[i], members, 2);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(&my_rank, 1, MPI_INT, next_rank, 7, MPI_COMM_WORLD);
  MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
  CHECK_EQ(value, previous_rank);
  for (int i = 0; i < 2; ++i) {
    if (pairs[i] != MPI_COMM_NULL) MPI_Comm_free(&pairs[i]);
  }
}

TEST_CASE("communicators made alike by MPI_Comm_create_group are still distinct") {
  MPI_Group world;
  MPI_Comm comms[2];
  MPI_Request sends[2];
  const int values[] = {0, 1};
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (int i = 0; i < 2; ++i) {
    MPI_Comm_create_group(MPI_COMM_WORLD, world, 0, &comms[i]);
    MPI_Isend(&values[i], 1, MPI_INT, next_rank, 0, comms[i], &sends[i]);
  }
  for (int i = 1; i >= 0; --i) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, previous_rank, 0, comms[i], MPI_STATUS_IGNORE);
    CHECK_EQ(value, i);
  }
  MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Comm_free(&comms[i]);
  MPI_Group_free(&world);
}

TEST_CASE("comparison tells identical, congruent, similar and unequal apart") {
  MPI_Comm copy;
  MPI_Comm reversed;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -my_rank, &reversed);
  CHECK_EQ(compare(copy, copy), MPI_IDENT);
  CHECK_EQ(compare(copy, MPI_COMM_WORLD), MPI_CONGRUENT);
  CHECK_EQ(compare(copy, reversed), world_size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
  CHECK_EQ(compare(copy, MPI_COMM_SELF), world_size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&reversed);
}

TEST_CASE("operations pending on a freed communicator complete, apart from its successor's") {
  enum { length = 100 * kib };
  static char out[length];
  static char in[length];
  fill_bytes(out, length, my_rank);
  MPI_Comm comm;
  MPI_Request requests[3];
  MPI_Status statuses[3];
  int sum = 1;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Irecv(in, length, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &requests[0]);
  if (my_rank == 0) compute_for(0.002);
  MPI_Isend(out, length, MPI_BYTE, next_rank, 0, comm, &requests[1]);
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &requests[2]);
  MPI_Comm_free(&comm);

  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  check_range(comm, 0, 1, world_size);
  MPI_Waitall(3, requests, statuses);
  CHECK_STATUS(statuses[0], previous_rank, 0, MPI_BYTE, length);
  CHECK_BYTES(in, length, previous_rank);
  CHECK_EQ(sum, world_size);
  MPI_Comm_free(&comm);
}

TEST_CASE("ranks that made different numbers of communicators still agree on the next") {
  enum { most = 5 };
  MPI_Comm own[most];
  for (int i = 0; i < my_rank % most; ++i) MPI_Comm_dup(MPI_COMM_SELF, &own[i]);
  MPI_Comm copy;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  check_range(copy, 0, 1, world_size);
  MPI_Comm_free(&copy);
  for (int i = 0; i < my_rank % most; ++i) {
    check_range(own[i], my_rank, 1, 1);
    MPI_Comm_free(&own[i]);
  }
}

TEST_CASE("thousands of communicators can be made, used at once and freed") {
  enum { alive = 50 };
  MPI_Comm comms[alive];
  const int cycles = alive + 6000 / (world_size + 1);
  for (int i = 0; i < cycles + alive; ++i) {
    MPI_Comm* comm = &comms[i % alive];
    if (i >= alive) MPI_Comm_free(comm);
    if (i >= cycles) continue;
    if (i % 4 == 0) {
      MPI_Comm_split(MPI_COMM_WORLD, i, my_rank, comm);
    } else {
      MPI_Comm_dup(comms[(i - 1) % alive], comm);
    }
    int value = i;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, next_rank, 0, previous_rank, 0, *comm,
                         MPI_STATUS_IGNORE);
    CHECK_EQ(value, i);
  }
}

int main(int argc, char** argv) { return run_program(argc, argv); }

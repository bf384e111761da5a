// Groups: their constructors, the order of their members, and comparisons.
#include "harness.h"

static MPI_Group world_group(void) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &group);
  return group;
}

static MPI_Group group_of(int count, const int* world_ranks) {
  MPI_Group world = world_group();
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_incl(world, count, world_ranks, &group);
  MPI_Group_free(&world);
  return group;
}

static int place_of(int rank, int count, const int* ranks) {
  for (int i = 0; i < count; ++i) {
    if (ranks[i] == rank) return i;
  }
  return MPI_UNDEFINED;
}

/// Checks that the group has just these members in this order, and frees it.
static void check_members(MPI_Group group, int count, const int* world_ranks) {
  MPI_Group world = world_group();
  int value = -1;
  MPI_Group_size(group, &value);
  CHECK_EQ(value, count);
  MPI_Group_rank(group, &value);
  CHECK_EQ(value, place_of(my_rank, count, world_ranks));
  for (int rank = 0; rank < world_size; ++rank) {
    MPI_Group_translate_ranks(world, 1, &rank, group, &value);
    CHECK_EQ(value, place_of(rank, count, world_ranks));
  }
  MPI_Group_free(&world);
  MPI_Group_free(&group);
  CHECK(group == MPI_GROUP_NULL);
}

/// Appends those of `from` that are, or are not, among `others`; returns the new count.
static int append(int* to, int count, const int* from, int from_count, const int* others,
                  int other_count, bool among) {
  for (int i = 0; i < from_count; ++i) {
    if ((place_of(from[i], other_count, others) != MPI_UNDEFINED) == among) to[count++] = from[i];
  }
  return count;
}

TEST_CASE("set operations keep the order of the first group, then the second") {
  int* a = allocate(world_size, sizeof *a);
  int* b = allocate(world_size, sizeof *b);
  int* expected = allocate(world_size, sizeof *expected);
  for (int round = 0; round < 12; ++round) {
    NOTE("round %d", round);
    uint64_t seed = seed_of(round, world_size);
    shuffle(&seed, a, world_size);
    shuffle(&seed, b, world_size);
    const int a_count = random_below(&seed, world_size + 1);
    const int b_count = random_below(&seed, world_size + 1);
    MPI_Group first = group_of(a_count, a);
    MPI_Group second = group_of(b_count, b);
    MPI_Group result = MPI_GROUP_NULL;

    MPI_Group_intersection(first, second, &result);
    check_members(result, append(expected, 0, a, a_count, b, b_count, true), expected);
    MPI_Group_difference(first, second, &result);
    check_members(result, append(expected, 0, a, a_count, b, b_count, false), expected);
    MPI_Group_union(first, second, &result);
    memcpy(expected, a, a_count * sizeof *a);
    check_members(result, append(expected, a_count, b, b_count, a, a_count, false), expected);
    check_members(first, a_count, a);
    check_members(second, b_count, b);
  }
  free(a);
  free(b);
  free(expected);
}

TEST_CASE("ranges step up or down, and exclusion keeps the rest in order") {
  MPI_Group world = world_group();
  MPI_Group result = MPI_GROUP_NULL;
  int ranges[1][3] = {{world_size - 1, 0, -3}};
  int* named = allocate(world_size, sizeof *named);
  int* rest = allocate(world_size, sizeof *rest);
  int named_count = 0;
  int rest_count = 0;
  for (int rank = world_size - 1; rank >= 0; rank -= 3) named[named_count++] = rank;
  for (int rank = 0; rank < world_size; ++rank) {
    if ((world_size - 1 - rank) % 3 != 0) rest[rest_count++] = rank;
  }
  MPI_Group_range_incl(world, 1, ranges, &result);
  check_members(result, named_count, named);
  MPI_Group_range_excl(world, 1, ranges, &result);
  check_members(result, rest_count, rest);
  MPI_Group_excl(world, named_count, named, &result);
  check_members(result, rest_count, rest);
  MPI_Group_free(&world);
  free(named);
  free(rest);
}

static int compare_with_world(int first, int last, int stride) {
  MPI_Group world = world_group();
  MPI_Group other = MPI_GROUP_NULL;
  int ranges[1][3] = {{first, last, stride}};
  int result = -1;
  MPI_Group_range_incl(world, 1, ranges, &other);
  MPI_Group_compare(world, other, &result);
  MPI_Group_free(&other);
  MPI_Group_free(&world);
  return result;
}

TEST_CASE("comparison tells members from order") {
  CHECK_EQ(compare_with_world(0, world_size - 1, 1), MPI_IDENT);
  if (world_size == 1) return;
  CHECK_EQ(compare_with_world(world_size - 1, 0, -1), MPI_SIMILAR);
  CHECK_EQ(compare_with_world(1, world_size - 1, 1), MPI_UNEQUAL);
}

TEST_CASE("no members make MPI_GROUP_EMPTY, and MPI_PROC_NULL translates to itself") {
  MPI_Group world = world_group();
  MPI_Group nobody = group_of(0, NULL);
  CHECK(nobody == MPI_GROUP_EMPTY);
  const int null = MPI_PROC_NULL;
  int translated = 0;
  MPI_Group_translate_ranks(world, 1, &null, world, &translated);
  CHECK_EQ(translated, MPI_PROC_NULL);
  MPI_Group_free(&world);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

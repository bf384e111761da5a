// Group operations, checked against lists of world ranks.
#include "harness.h"

typedef struct {
  int* ranks;
  int count;
} List;

static MPI_Group world;

static List empty_list(void) { return (List){allocate(world_size, sizeof(int)), 0}; }

static int place_in(List list, int rank) {
  for (int i = 0; i < list.count; ++i) {
    if (list.ranks[i] == rank) return i;
  }
  return MPI_UNDEFINED;
}

static List random_list(uint64_t* state) {
  List list = empty_list();
  shuffle(state, list.ranks, world_size);
  list.count = random_below(state, world_size + 1);
  return list;
}

/// Appends the members of `from` that are, or are not, in `filter`.
static List append(List list, List from, List filter, bool wanted) {
  for (int i = 0; i < from.count; ++i) {
    const bool found = place_in(filter, from.ranks[i]) != MPI_UNDEFINED;
    if (found == wanted) list.ranks[list.count++] = from.ranks[i];
  }
  return list;
}

static MPI_Group group_of(List list) {
  MPI_Group group;
  MPI_Group_incl(world, list.count, list.ranks, &group);
  return group;
}

static int compare(MPI_Group first, MPI_Group second) {
  int result = -1;
  MPI_Group_compare(first, second, &result);
  return result;
}

/// Frees both.
static void check_group(MPI_Group group, List expected) {
  int value = -1;
  MPI_Group_size(group, &value);
  CHECK_EQ(value, expected.count);
  MPI_Group_rank(group, &value);
  CHECK_EQ(value, place_in(expected, my_rank));
  for (int rank = 0; rank < world_size; ++rank) {
    MPI_Group_translate_ranks(world, 1, &rank, group, &value);
    CHECK_EQ(value, place_in(expected, rank));
  }
  for (int rank = 0; rank < expected.count; ++rank) {
    MPI_Group_translate_ranks(group, 1, &rank, world, &value);
    CHECK_EQ(value, expected.ranks[rank]);
  }
  CHECK_EQ(compare(group, MPI_GROUP_EMPTY), expected.count == 0 ? MPI_IDENT : MPI_UNEQUAL);
  MPI_Group_free(&group);
  CHECK(group == MPI_GROUP_NULL);
  free(expected.ranks);
}

TEST_CASE("union, intersection and difference keep the first group's order") {
  uint64_t state = my_rank;
  for (int round = 0; round < 20; ++round) {
    NOTE("round %d", round);
    const List a = random_list(&state);
    const List b = random_list(&state);
    MPI_Group first = group_of(a);
    MPI_Group second = group_of(b);
    MPI_Group result;
    MPI_Group_union(first, second, &result);
    check_group(result, append(append(empty_list(), a, a, true), b, a, false));
    MPI_Group_intersection(first, second, &result);
    check_group(result, append(empty_list(), a, b, true));
    MPI_Group_difference(first, second, &result);
    check_group(result, append(empty_list(), a, b, false));
    check_group(first, a);
    check_group(second, b);
  }
}

TEST_CASE("ranks and ranges, with strides either way, are included and excluded") {
  uint64_t state = my_rank;
  for (int round = 0; round < 20; ++round) {
    NOTE("round %d", round);
    const List parent = random_list(&state);
    MPI_Group group = group_of(parent);
    if (parent.count > 0) {
      // One range up to a cut, and one down from the end to just above it.
      const int cut = random_below(&state, parent.count);
      int ranges[2][3] = {{parent.count - 1, cut + 1, -1 - round % 3}, {0, cut, 1 + round % 4}};
      const int skip = cut + 1 == parent.count;
      List places = empty_list();
      for (int i = ranges[0][0]; i > cut; i += ranges[0][2]) places.ranks[places.count++] = i;
      for (int i = 0; i <= cut; i += ranges[1][2]) places.ranks[places.count++] = i;
      List chosen = empty_list();
      for (; chosen.count < places.count; ++chosen.count) {
        chosen.ranks[chosen.count] = parent.ranks[places.ranks[chosen.count]];
      }

      MPI_Group result;
      MPI_Group_excl(group, places.count, places.ranks, &result);
      check_group(result, append(empty_list(), parent, chosen, false));
      MPI_Group_range_excl(group, 2 - skip, ranges + skip, &result);
      check_group(result, append(empty_list(), parent, chosen, false));
      MPI_Group_range_incl(group, 2 - skip, ranges + skip, &result);
      check_group(result, chosen);
      free(places.ranks);
    }
    check_group(group, parent);
  }
}

TEST_CASE("comparison looks at members and order, not at how a group was made") {
  MPI_Group backwards;
  MPI_Group forwards;
  int range[1][3] = {{world_size - 1, 0, -1}};
  MPI_Group_range_incl(world, 1, range, &backwards);
  MPI_Group_range_incl(backwards, 1, range, &forwards);
  CHECK_EQ(compare(world, forwards), MPI_IDENT);
  CHECK_EQ(compare(world, backwards), world_size > 1 ? MPI_SIMILAR : MPI_IDENT);
  MPI_Group_free(&backwards);
  MPI_Group_free(&forwards);

  MPI_Group all_but_first;
  MPI_Group_excl(world, 1, (int[]){0}, &all_but_first);
  CHECK_EQ(compare(world, all_but_first), MPI_UNEQUAL);
  MPI_Group_free(&all_but_first);
}

TEST_CASE("no members make MPI_GROUP_EMPTY, and MPI_PROC_NULL translates to itself") {
  CHECK(group_of((List){NULL, 0}) == MPI_GROUP_EMPTY);
  int translated = 0;
  MPI_Group_translate_ranks(world, 1, (int[]){MPI_PROC_NULL}, world, &translated);
  CHECK_EQ(translated, MPI_PROC_NULL);
}

TEST_CASE("a communicator's group outlives it") {
  MPI_Comm part;
  MPI_Group group;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank % 2, 0, &part);
  MPI_Comm_group(part, &group);
  MPI_Comm_free(&part);
  List expected = empty_list();
  for (int rank = my_rank % 2; rank < world_size; rank += 2)
    expected.ranks[expected.count++] = rank;
  check_group(group, expected);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  run_cases(argc, argv);
  MPI_Group_free(&world);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

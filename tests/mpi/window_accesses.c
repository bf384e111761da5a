// What puts, gets and accumulates do to memory.
#include "windows.h"

TEST_CASE("each operation works on every flavour of window in every kind of epoch") {
  for (Flavor flavor = 0; flavor < flavor_count; ++flavor) {
    Window window = open_window(flavor, 8 * sizeof(long));
    long* own = window.memory;
    const int to = window.next;
    const MPI_Aint at = window.bases[to];
    for (Mode mode = 0; mode < mode_count; ++mode) {
      NOTE("flavour %d, mode %d", flavor, mode);
      for (int i = 0; i < 8; ++i) own[i] = 100 * window.rank + i;
      const long values[2] = {1000 + window.rank, 2000 + window.rank};
      const long right_guess = 100 * to + 6;
      long got[5] = {0};
      begin_epoch(&window, mode);
      MPI_Put(values, 1, MPI_LONG, to, at, 1, MPI_LONG, window.win);
      MPI_Get(&got[0], 1, MPI_LONG, to, at + 8, 1, MPI_LONG, window.win);
      MPI_Accumulate(values, 2, MPI_LONG, to, at + 16, 2, MPI_LONG, MPI_SUM, window.win);
      MPI_Get_accumulate(values, 1, MPI_LONG, &got[1], 1, MPI_LONG, to, at + 32, 1, MPI_LONG,
                         MPI_REPLACE, window.win);
      MPI_Fetch_and_op(values, &got[2], MPI_LONG, to, at + 40, MPI_SUM, window.win);
      MPI_Compare_and_swap(values, &right_guess, &got[3], MPI_LONG, to, at + 48, window.win);
      MPI_Compare_and_swap(values, &right_guess, &got[4], MPI_LONG, to, at + 56, window.win);
      MPI_Put(values, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, window.win);
      MPI_Put(values, 0, MPI_LONG, to, at, 0, MPI_LONG, window.win);
      end_epoch(&window, mode);

      const long old = 100 * window.rank;
      const long sent = 1000 + window.previous;
      const long expected[8] = {sent, old + 1,        old + 2 + sent, old + 1003 + sent,
                                sent, old + 5 + sent, sent,           old + 7};
      for (int i = 0; i < 8; ++i) CHECK_EQ(own[i], expected[i]);
      CHECK_EQ(got[0], 100 * to + 1);
      for (int i = 1; i < 5; ++i) CHECK_EQ(got[i], 100 * to + 3 + i);
    }
    close_window(&window);
  }
}

TEST_CASE("puts and gets of every length arrive whole, and touch nothing beside them") {
  const int lengths[] = {
      1, 7, 33, 16 * kib - 384, 16 * kib + 1, 64 * kib, world_size > 16 ? 70001 : 3 * mib + 5};
  const int longest = lengths[LENGTH(lengths) - 1];
  char* buffer = allocate(longest, 1);
  for (Flavor flavor = allocated; flavor <= dynamic; ++flavor) {
    // Rounded up: MPICH 4.0 misplaces allocated windows of odd sizes.
    Window window = open_window(flavor, (longest / 64 + 2) * 64);
    const char* own = window.memory;
    const MPI_Aint at = window.bases[next_rank] + 1;
    for (int i = 0; i < LENGTH(lengths); ++i) {
      const int length = lengths[i];
      NOTE("flavour %d, %d bytes", flavor, length);
      fill_bytes(buffer, length, seed_of(my_rank, i));
      begin_epoch(&window, i % mode_count);
      MPI_Put(buffer, length, MPI_BYTE, next_rank, at, length, MPI_BYTE, window.win);
      end_epoch(&window, i % mode_count);
      CHECK_BYTES(own + 1, length, seed_of(previous_rank, i));
      CHECK(own[0] == 0 && own[length + 1] == 0);

      memset(buffer, 0, length);
      begin_epoch(&window, (i + 1) % mode_count);
      MPI_Get(buffer, length, MPI_BYTE, next_rank, at, length, MPI_BYTE, window.win);
      end_epoch(&window, (i + 1) % mode_count);
      CHECK_BYTES(buffer, length, seed_of(my_rank, i));
    }
    close_window(&window);
  }
  free(buffer);
}

enum { items = 6000, room = 4 * items, layout_count = 4 };

/// A layout of `items` ints, and the index of each in memory.
static MPI_Datatype make_layout(int layout, int* indices) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  uint64_t state = 5;
  for (int i = 0; i < items; ++i) {
    const int by_layout[layout_count] = {i, i / 3 * 7 + i % 3, 3 * (items - 1 - i),
                                         4 * (i * 7 % items) + random_below(&state, 4)};
    indices[i] = by_layout[layout];
  }
  if (layout == 0) MPI_Type_contiguous(items, MPI_INT, &type);
  if (layout == 1) MPI_Type_vector(items / 3, 3, 7, MPI_INT, &type);
  if (layout >= 2) MPI_Type_create_indexed_block(items, 1, indices, MPI_INT, &type);
  MPI_Type_commit(&type);
  return type;
}

TEST_CASE("derived datatypes may differ on each side, and be freed while in use") {
  static int here[items], there[items], source[room], result[room], expected[room];
  Window window = open_window(created, sizeof source);
  int* own = window.memory;
  for (int pair = 0; pair < layout_count * layout_count; ++pair) {
    NOTE("layouts %d and %d", pair / layout_count, pair % layout_count);
    MPI_Datatype origin = make_layout(pair / layout_count, here);
    MPI_Datatype target = make_layout(pair % layout_count, there);
    for (int i = 0; i < room; ++i) source[i] = i + my_rank;
    for (int i = 0; i < room; ++i) own[i] = expected[i] = result[i] = -1;

    MPI_Win_fence(0, window.win);
    MPI_Put(source, 1, origin, next_rank, 0, 1, target, window.win);
    MPI_Win_fence(0, window.win);
    MPI_Accumulate(source, 1, origin, next_rank, 0, 1, target, MPI_SUM, window.win);
    MPI_Get_accumulate(source, 1, origin, result, 1, origin, next_rank, 0, 1, target, MPI_SUM,
                       window.win);
    MPI_Win_fence(0, window.win);
    for (int i = 0; i < items; ++i) CHECK_EQ(result[here[i]], 2 * source[here[i]]);
    MPI_Get(result, 1, origin, next_rank, 0, 1, target, window.win);
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);

    for (int i = 0; i < items; ++i) CHECK_EQ(result[here[i]], 3 * source[here[i]]);
    for (int i = 0; i < items; ++i) expected[there[i]] = 3 * (here[i] + previous_rank);
    CHECK(memcmp(own, expected, sizeof expected) == 0);
  }
  close_window(&window);
}

TEST_CASE("every operator accumulates, into one element and into several") {
  const struct {
    MPI_Op op;
    int result;
  } of_12_and_10[] = {{MPI_SUM, 22}, {MPI_PROD, 120}, {MPI_MAX, 12},   {MPI_MIN, 10},
                      {MPI_BAND, 8}, {MPI_BOR, 14},   {MPI_BXOR, 6},   {MPI_LAND, 1},
                      {MPI_LOR, 1},  {MPI_LXOR, 0},   {MPI_NO_OP, 12}, {MPI_REPLACE, 10}};
  typedef struct {
    double real;
    int whole[4];
    short small;
  } Cells;
  Window window = open_window(allocated, sizeof(Cells));
  Cells* own = window.memory;
  for (int i = 0; i < LENGTH(of_12_and_10); ++i) {
    NOTE("operator %d", i);
    MPI_Op op = of_12_and_10[i].op;
    const bool on_reals = i < 4;
    const Cells tens = {10, {10, 10, 10, 10}, 10};
    Cells before = {0};
    *own = (Cells){12, {12, 12, 12, 12}, 12};
    MPI_Win_fence(0, window.win);
    if (on_reals)
      MPI_Fetch_and_op(&tens.real, &before.real, MPI_DOUBLE, next_rank, 0, op, window.win);
    MPI_Fetch_and_op(tens.whole, before.whole, MPI_INT, next_rank, 8, op, window.win);
    MPI_Get_accumulate(tens.whole, 3, MPI_INT, before.whole + 1, 3, MPI_INT, next_rank, 12, 3,
                       MPI_INT, op, window.win);
    MPI_Fetch_and_op(&tens.small, &before.small, MPI_SHORT, next_rank, 24, op, window.win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
    CHECK(!on_reals || (before.real == 12 && own->real == of_12_and_10[i].result));
    for (int k = 0; k < 4; ++k)
      CHECK(before.whole[k] == 12 && own->whole[k] == of_12_and_10[i].result);
    CHECK(before.small == 12 && own->small == of_12_and_10[i].result);
  }
  close_window(&window);
}

TEST_CASE("pairs with padding inside accumulate with MPI_MAXLOC") {
  enum { count = 4000 };
  static struct {
    short value;
    int rank;
  } mine[count], *own;
  Window window = open_window(created, sizeof mine);
  own = window.memory;
  for (int i = 0; i < count; ++i) {
    mine[i].value = (short)(1 + (i + my_rank) % world_size);
    mine[i].rank = my_rank;
  }
  MPI_Win_fence(0, window.win);
  MPI_Accumulate(mine, count, MPI_SHORT_INT, 0, 0, count, MPI_SHORT_INT, MPI_MAXLOC, window.win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
  for (int i = 0; my_rank == 0 && i < count; ++i) {
    CHECK_EQ(own[i].value, world_size);
    CHECK_EQ(own[i].rank, world_size - 1 - i % world_size);
  }
  close_window(&window);
}

TEST_CASE("a request, or a local flush, frees the origin's buffers") {
  enum { most = 20000 };
  static long buffer[most], fetched[most];
  MPI_Win win = MPI_WIN_NULL;
  const long* own = open_longs(most, &win);
  for (int count = 2; count <= most; count *= 100) {
    MPI_Request requests[2];
    for (int i = 0; i < count; ++i) buffer[i] = 1;
    MPI_Rput(buffer, count, MPI_LONG, next_rank, 0, count, MPI_LONG, win, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < count; ++i) buffer[i] = 10;
    MPI_Win_flush(next_rank, win);
    MPI_Accumulate(buffer, count, MPI_LONG, next_rank, 0, count, MPI_LONG, MPI_SUM, win);
    MPI_Win_flush_local(next_rank, win);
    for (int i = 0; i < count; ++i) buffer[i] = 100;
    MPI_Raccumulate(buffer, count, MPI_LONG, next_rank, 0, count, MPI_LONG, MPI_SUM, win,
                    &requests[0]);
    MPI_Rget_accumulate(buffer, count, MPI_LONG, fetched, count, MPI_LONG, next_rank, 0, count,
                        MPI_LONG, MPI_SUM, win, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; ++i) CHECK_EQ(fetched[i], 111);
    MPI_Win_flush_all(win);
    MPI_Rget(fetched, count, MPI_LONG, next_rank, 0, count, MPI_LONG, win, &requests[0]);
    for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Get(buffer, count, MPI_LONG, next_rank, 0, count, MPI_LONG, win);
    MPI_Win_flush_local_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    for (int i = 0; i < count; ++i) CHECK(fetched[i] == 211 && buffer[i] == 211 && own[i] == 211);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  close_longs(&win);
}

#if MPI_VERSION >= 4
TEST_CASE("the large-count forms do the same") {
  MPI_Win win = MPI_WIN_NULL;
  int* own = NULL;
  MPI_Win_allocate_c(64, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
  int got = 0;
  MPI_Win_fence(0, win);
  MPI_Put_c(&my_rank, 1, MPI_INT, next_rank, 1, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  MPI_Get_accumulate_c(&my_rank, 1, MPI_INT, &got, 1, MPI_INT, next_rank, 1, 1, MPI_INT, MPI_SUM,
                       win);
  MPI_Win_fence(0, win);
  CHECK(got == my_rank && own[1] == 2 * previous_rank);
  MPI_Win_free(&win);
}
#endif

int main(int argc, char** argv) { return run_program(argc, argv); }

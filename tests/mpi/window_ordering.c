// Litmus tests of what one-sided calls promise about order, atomicity and progress.
#include "windows.h"

enum { rounds = 40 };

static int after_next(void) { return (my_rank + 2) % world_size; }

TEST_CASE("one origin's accumulates to one place take effect in order") {
  enum { steps = 200, width = 3000 };
  static long values[steps], seen[steps], wide[width];
  MPI_Win win = MPI_WIN_NULL;
  open_longs(width, &win);
  for (int i = 0; i < width; ++i) wide[i] = 1000;
  for (int i = 0; i < steps; ++i) {
    values[i] = i;
    MPI_Accumulate(&values[i], 1, MPI_LONG, next_rank, width - 1, 1, MPI_LONG, MPI_REPLACE, win);
    if (i % 20 == 0)
      MPI_Accumulate(wide, width, MPI_LONG, next_rank, 0, width, MPI_LONG, MPI_SUM, win);
    MPI_Fetch_and_op(NULL, &seen[i], MPI_LONG, next_rank, width - 1, MPI_NO_OP, win);
  }
  MPI_Win_flush(next_rank, win);
  for (int i = 0; i < steps; ++i) CHECK_EQ(seen[i], i % 20 == 0 ? i + 1000 : i);
  close_longs(&win);
}

TEST_CASE("after a flush, a third rank that is told by a flag finds the data") {
  enum { flag, data, length = 8 };
  MPI_Win win = MPI_WIN_NULL;
  open_longs(data + length * rounds, &win);
  long values[length];
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < length; ++i) values[i] = 1 + round;
    for (int i = 0; i < length; ++i) {
      MPI_Put(&values[i], 1, MPI_LONG, next_rank, data + round * length + i, 1, MPI_LONG, win);
    }
    MPI_Win_flush(next_rank, win);
    fetch_now(MPI_SUM, 1, after_next(), flag, win);

    while (fetch_now(MPI_NO_OP, 0, my_rank, flag, win) <= round) continue;
    memset(values, 0, sizeof values);
    MPI_Get(values, length, MPI_LONG, previous_rank, data + round * length, length, MPI_LONG, win);
    MPI_Win_flush(previous_rank, win);
    for (int i = 0; i < length; ++i) CHECK_EQ(values[i], 1 + round);
  }
  close_longs(&win);
}

TEST_CASE("after an unlock, a target that is told by a message finds the data") {
  enum { length = 8 };
  Window window = open_window(allocated, rounds * length * sizeof(int));
  const int* own = window.memory;
  for (int round = 0; round < rounds; ++round) {
    const int value = 1 + round;
    MPI_Win_lock(MPI_LOCK_SHARED, next_rank, round % 2 * MPI_MODE_NOCHECK, window.win);
    for (int i = 0; i < length; ++i) {
      MPI_Put(&value, 1, MPI_INT, next_rank, (round * length + i) * sizeof(int), 1, MPI_INT,
              window.win);
    }
    MPI_Win_unlock(next_rank, window.win);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, next_rank, 0, NULL, 0, MPI_BYTE, previous_rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_SHARED, my_rank, 0, window.win);
    for (int i = 0; i < length; ++i) CHECK_EQ(own[round * length + i], value);
    MPI_Win_unlock(my_rank, window.win);
  }
  close_window(&window);
}

TEST_CASE("after a fence, a third rank gets what was put before it") {
  Window window = open_window(allocated, rounds * sizeof(int));
  int got[rounds] = {0};
  MPI_Win_fence(0, window.win);
  for (int round = 0; round < rounds; ++round) {
    const int value = 1 + round;
    MPI_Put(&value, 1, MPI_INT, next_rank, round * sizeof(int), 1, MPI_INT, window.win);
    MPI_Win_fence(0, window.win);
    MPI_Get(&got[round], 1, MPI_INT, after_next(), round * sizeof(int), 1, MPI_INT, window.win);
  }
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
  for (int round = 0; round < rounds; ++round) CHECK_EQ(got[round], 1 + round);
  close_window(&window);
}

TEST_CASE("of two ranks that each write, flush and read, one sees the other") {
  enum { tries = 10 * rounds };
  static long saw[tries], partner_saw[tries];
  MPI_Win win = MPI_WIN_NULL;
  open_longs(tries, &win);
  for (int i = 0; i < tries; ++i) {
    fetch_now(MPI_REPLACE, 1, my_rank, i, win);
    saw[i] = fetch_now(MPI_NO_OP, 0, partner, i, win);
  }
  MPI_Sendrecv(saw, tries, MPI_LONG, partner, 0, partner_saw, tries, MPI_LONG, partner, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < tries; ++i) CHECK(saw[i] + partner_saw[i] > 0);
  close_longs(&win);
}

TEST_CASE("nothing reaches a target before its post, and all has by the end of its test") {
  Window window = open_window(allocated, sizeof(int));
  volatile int* own = window.memory;
  MPI_Group origin = group_of_one(window.win, previous_rank);
  MPI_Group target = group_of_one(window.win, next_rank);
  for (int round = 1; round <= rounds; ++round) {
    if (round % world_size == my_rank) compute_for(2e-4);
    CHECK_EQ(*own, round - 1);
    MPI_Win_post(origin, 0, window.win);
    MPI_Win_start(target, 0, window.win);
    MPI_Put(&round, 1, MPI_INT, next_rank, 0, 1, MPI_INT, window.win);
    MPI_Win_complete(window.win);
    for (int done = 0; !done;) MPI_Win_test(window.win, &done);
    CHECK_EQ(*own, round);
  }
  MPI_Group_free(&origin);
  MPI_Group_free(&target);
  close_window(&window);
}

TEST_CASE("a counter loses nothing to fetches, array accumulates and swaps all at once") {
  enum { turns = 300 };
  const long ones[3] = {1, 1, 1};
  MPI_Win win = MPI_WIN_NULL;
  open_longs(3, &win);
  long last = -1;
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Accumulate(ones, 3, MPI_LONG, 0, 0, 3, MPI_LONG, MPI_SUM, win);
    const long ticket = fetch_now(MPI_SUM, 1, 0, 1, win);
    CHECK(ticket > last);
    last = ticket;
  }
  for (long guess = -1, found = 0; guess != found;) {
    guess = found;
    const long raised = guess + 1;
    MPI_Compare_and_swap(&raised, &guess, &found, MPI_LONG, 0, 1, win);
    MPI_Win_flush(0, win);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_EQ(fetch_now(MPI_NO_OP, 0, 0, 1, win), world_size * (2 * turns + 1));
  CHECK_EQ(fetch_now(MPI_NO_OP, 0, 0, 2, win), world_size * turns);
  close_longs(&win);
}

/// Not atomic, so it counts right only under a lock.
static void increment(int rank, int index, MPI_Win win) {
  long value = -1;
  MPI_Get(&value, 1, MPI_LONG, rank, index, 1, MPI_LONG, win);
  MPI_Win_flush(rank, win);
  ++value;
  MPI_Put(&value, 1, MPI_LONG, rank, index, 1, MPI_LONG, win);
  MPI_Win_flush(rank, win);
}

TEST_CASE("an exclusive lock keeps out other writers, readers and MPI_Win_lock_all") {
  const int host = world_size - 1;
  MPI_Win win = MPI_WIN_NULL;
  open_longs(2, &win);
  MPI_Win_unlock_all(win);
  for (int round = 0; round < rounds; ++round) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, host, 0, win);
    increment(host, 0, win);
    increment(host, 1, win);
    MPI_Win_unlock(host, win);

    const bool all = (round + my_rank) % 4 == 0;
    all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, host, 0, win);
    const long first = fetch_now(MPI_NO_OP, 0, host, 0, win);
    CHECK_EQ(fetch_now(MPI_NO_OP, 0, host, 1, win), first);
    all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(host, win);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock_all(0, win);
  CHECK_EQ(fetch_now(MPI_NO_OP, 0, host, 1, win), world_size * rounds);
  close_longs(&win);
}

TEST_CASE("an MCS lock made of atomics loses no update") {
  enum { tail, counter, successor, blocked, cells, turns = 10 };
  const long me = my_rank + 1;  // zero is nobody
  const long nobody = 0;
  MPI_Win win = MPI_WIN_NULL;
  open_longs(cells, &win);
  for (int turn = 0; turn < turns; ++turn) {
    fetch_now(MPI_REPLACE, nobody, my_rank, successor, win);
    fetch_now(MPI_REPLACE, 1, my_rank, blocked, win);
    const long ahead = fetch_now(MPI_REPLACE, me, 0, tail, win);
    if (ahead != nobody) {
      fetch_now(MPI_REPLACE, me, ahead - 1, successor, win);
      while (fetch_now(MPI_NO_OP, 0, my_rank, blocked, win) != 0) continue;
    }

    increment(0, counter, win);

    long last = nobody;
    MPI_Compare_and_swap(&nobody, &me, &last, MPI_LONG, 0, tail, win);
    MPI_Win_flush(0, win);
    if (last == me) continue;
    long behind = nobody;
    while (behind == nobody) behind = fetch_now(MPI_NO_OP, 0, my_rank, successor, win);
    fetch_now(MPI_REPLACE, 0, behind - 1, blocked, win);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_EQ(fetch_now(MPI_NO_OP, 0, 0, counter, win), world_size * turns);
  close_longs(&win);
}

TEST_CASE("thousands of fetches may be in flight at once") {
  enum { fetches = 5000 };
  static long tickets[fetches];
  const long one = 1;
  MPI_Win win = MPI_WIN_NULL;
  open_longs(1, &win);
  for (int i = 0; i < fetches; ++i)
    MPI_Fetch_and_op(&one, &tickets[i], MPI_LONG, next_rank, 0, MPI_SUM, win);
  MPI_Win_flush(next_rank, win);
  for (int i = 0; i < fetches; ++i) CHECK_EQ(tickets[i], i);
  close_longs(&win);
}

TEST_CASE("a rank that polls its own window with MPI_Win_sync sees a put") {
  MPI_Win win = MPI_WIN_NULL;
  const volatile long* own = open_longs(1, &win);
  const long token = 1;
  while (my_rank != 0 && *own == 0) MPI_Win_sync(win);
  MPI_Put(&token, 1, MPI_LONG, next_rank, 0, 1, MPI_LONG, win);
  MPI_Win_flush(next_rank, win);
  while (*own == 0) MPI_Win_sync(win);
  close_longs(&win);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

// The named split-phase barriers of vmpi.h.
#include <limits.h>
#include <unistd.h>
#include <vmpi.h>

#include "harness.h"

enum { anonymous = VMPI_BARRIER_ANONYMOUS, mismatch = VMPI_BARRIER_MISMATCH };

static MPI_Comm forgiving_copy(void) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return comm;
}

static int try_until_done(int id, int flags, MPI_Comm comm) {
  int code = MPI_SUCCESS;
  for (int done = 0; !done;) code = VMPI_Barrier_try(id, flags, comm, &done);
  return code;
}

static void check_result(MPI_Comm comm, int expected_id, int expected_flags) {
  int id = 4711;
  int flags = -1;
  CHECK_EQ(VMPI_Barrier_result(comm, &id, &flags), MPI_SUCCESS);
  CHECK_EQ(flags, expected_flags);
  CHECK_EQ(id, expected_flags == 0 ? expected_id : 4711);
}

static void check_mismatch(int code, const char* words) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  CHECK_CLASS(code, MPI_ERR_NOT_SAME);
  MPI_Error_string(code, text, &length);
  if (strstr(text, "barrier mismatch") == NULL || strstr(text, words) == NULL) FAIL("%s", text);
}

TEST_CASE("a barrier is not over until the last rank notifies") {
  for (int last = 0; last < world_size; last += 1 + world_size / 5) {
    if (my_rank == last) {
      for (int other = 1; other < world_size; ++other) await_signal(MPI_ANY_SOURCE);
    }
    VMPI_Barrier_notify(last, 0, MPI_COMM_WORLD);
    for (int tries = 0; my_rank != last && tries < 20; ++tries) {
      int done = 1;
      VMPI_Barrier_try(last, 0, MPI_COMM_WORLD, &done);
      CHECK(!done);
    }
    if (my_rank != last) signal_rank(last);
    try_until_done(last, 0, MPI_COMM_WORLD);
  }
}

TEST_CASE("one rank's id reaches all, barrier after barrier") {
  for (int round = 0; round < 200; ++round) {
    const int id = round == 0 ? INT_MIN : round == 1 ? INT_MAX : (round - 100) * 16777259;
    const bool names = my_rank == round % world_size;
    VMPI_Barrier_notify(names ? id : my_rank, names ? 0 : anonymous, MPI_COMM_WORLD);
    VMPI_Barrier_wait(id, my_rank % 2 == 0 ? 0 : anonymous, MPI_COMM_WORLD);
    check_result(MPI_COMM_WORLD, id, 0);
  }
}

TEST_CASE("a barrier that nobody names stays anonymous") {
  MPI_Comm comm = forgiving_copy();
  check_result(comm, 0, anonymous);
  VMPI_Barrier_notify(my_rank, anonymous, comm);
  CHECK_EQ(VMPI_Barrier_wait(my_rank, 0, comm), MPI_SUCCESS);
  check_result(comm, 0, anonymous);
  MPI_Comm_free(&comm);
}

TEST_CASE("every rank hears of a mismatch") {
  MPI_Comm comm = forgiving_copy();
  for (int odd = 0; odd < world_size && world_size > 1; ++odd) {
    VMPI_Barrier_notify(my_rank == odd ? 8 : 7, 0, comm);
    check_mismatch(odd % 2 ? try_until_done(7, 0, comm) : VMPI_Barrier_wait(0, anonymous, comm),
                   "id 7 and another with id 8");
    check_result(comm, 0, mismatch);
  }
  VMPI_Barrier_notify(0, my_rank == world_size - 1 ? mismatch : anonymous, comm);
  check_mismatch(VMPI_Barrier_wait(0, anonymous, comm), "VMPI_BARRIER_MISMATCH");
  MPI_Comm_free(&comm);
}

TEST_CASE("a wait for the wrong id fails on that rank alone") {
  MPI_Comm comm = forgiving_copy();
  VMPI_Barrier_notify(5, my_rank == world_size - 1 ? 0 : anonymous, comm);
  if (my_rank == 0) {
    check_mismatch(VMPI_Barrier_wait(6, 0, comm), "waited for with id 6");
  } else {
    CHECK_EQ(VMPI_Barrier_wait(5, 0, comm), MPI_SUCCESS);
  }
  check_result(comm, 5, 0);
  MPI_Comm_free(&comm);
}

TEST_CASE("calls out of turn are errors that change nothing") {
  MPI_Comm comm = forgiving_copy();
  int word = 0;
  CHECK_CLASS(VMPI_Barrier_wait(1, 0, comm), MPI_ERR_OTHER);
  CHECK_CLASS(VMPI_Barrier_try(1, 0, comm, &word), MPI_ERR_OTHER);
  CHECK_CLASS(VMPI_Barrier_notify(1, 4, comm), MPI_ERR_ARG);
  CHECK_EQ(VMPI_Barrier_notify(1, 0, comm), MPI_SUCCESS);
  CHECK_CLASS(VMPI_Barrier_notify(2, 0, comm), MPI_ERR_OTHER);
  CHECK_CLASS(VMPI_Barrier_result(comm, &word, &word), MPI_ERR_OTHER);
  CHECK_CLASS(VMPI_Barrier_try(1, 0, comm, NULL), MPI_ERR_ARG);
  CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_OTHER);
  CHECK_EQ(VMPI_Barrier_wait(1, 0, comm), MPI_SUCCESS);
  CHECK_CLASS(VMPI_Barrier_wait(1, 0, comm), MPI_ERR_OTHER);
  CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
}

TEST_CASE("barriers of short-lived communicators overlap each other and other collectives") {
  for (int round = 0; round < 20; ++round) {
    MPI_Comm part = MPI_COMM_NULL;
    const int colour = (my_rank + round) % 3 == 0;
    MPI_Comm_split(MPI_COMM_WORLD, colour, -my_rank, &part);
    VMPI_Barrier_notify(round, 0, MPI_COMM_WORLD);
    VMPI_Barrier_notify(100 + colour, 0, part);
    VMPI_Barrier_notify(my_rank, 0, MPI_COMM_SELF);
    int count = 1;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ(count, world_size);
    VMPI_Barrier_wait(my_rank, 0, MPI_COMM_SELF);
    VMPI_Barrier_wait(100 + colour, 0, part);
    MPI_Comm_free(&part);
    VMPI_Barrier_wait(round, 0, MPI_COMM_WORLD);
  }
}

TEST_CASE("more barriers may be under way than a ring has cells") {
  MPI_Request requests[150];
  for (int i = 0; i < LENGTH(requests); ++i) MPI_Ibarrier(MPI_COMM_WORLD, &requests[i]);
  VMPI_Barrier_notify(9, my_rank == 0 ? 0 : anonymous, MPI_COMM_WORLD);
  VMPI_Barrier_wait(0, anonymous, MPI_COMM_WORLD);
  check_result(MPI_COMM_WORLD, 9, 0);
  MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
}

TEST_CASE("ranks that have fallen asleep are woken by a late one") {
  if (my_rank == world_size - 1) usleep(100000);
  VMPI_Barrier_notify(3, my_rank == world_size - 1 ? 0 : anonymous, MPI_COMM_WORLD);
  VMPI_Barrier_wait(0, anonymous, MPI_COMM_WORLD);
  check_result(MPI_COMM_WORLD, 3, 0);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

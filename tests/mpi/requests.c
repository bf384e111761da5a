// Completing, inspecting, freeing and cancelling requests.
#include "harness.h"

enum { count = 6, longest = 300 * kib };
static char out[longest];
static char in[longest];

static bool was_cancelled(const MPI_Status* status) {
  int cancelled = -1;
  MPI_Test_cancelled(status, &cancelled);
  return cancelled != 0;
}

#define CHECK_EMPTY(status) CHECK_STATUS(status, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_INT, 0)

// Four completion calls, in one shape: complete at least one request, and return how
// many, with their places and statuses; or MPI_UNDEFINED when no request is active.
typedef int Completion(MPI_Request* requests, int* places, MPI_Status* statuses);

static int wait_any(MPI_Request* requests, int* places, MPI_Status* statuses) {
  MPI_Waitany(count, requests, places, statuses);
  if (places[0] != MPI_UNDEFINED) return 1;
  CHECK_EMPTY(statuses[0]);
  return MPI_UNDEFINED;
}

static int test_any(MPI_Request* requests, int* places, MPI_Status* statuses) {
  for (int done = 0; !done;) {
    MPI_Testany(count, requests, places, &done, statuses);
    if (!done) CHECK_EQ(places[0], MPI_UNDEFINED);
  }
  if (places[0] != MPI_UNDEFINED) return 1;
  CHECK_EMPTY(statuses[0]);
  return MPI_UNDEFINED;
}

static int wait_some(MPI_Request* requests, int* places, MPI_Status* statuses) {
  int done = 0;
  MPI_Waitsome(count, requests, &done, places, statuses);
  return done;
}

static int test_some(MPI_Request* requests, int* places, MPI_Status* statuses) {
  int done = 0;
  while (done == 0) MPI_Testsome(count, requests, &done, places, statuses);
  return done;
}

static Completion* const completions[] = {wait_any, test_any, wait_some, test_some};

// Requests 0 and 3 are null and 5 is inactive. The others receive the tag of their place, and of
// them 4 is persistent.
static const int live[] = {4, 1, 2};
static int values[count];

static void post_mixture(MPI_Request* requests) {
  for (int i = 0; i < count; ++i) {
    values[i] = -1;
    requests[i] = MPI_REQUEST_NULL;
    if (i == 0 || i == 3) continue;
    (i < 3 ? MPI_Irecv : MPI_Recv_init)(&values[i], 1, MPI_INT, previous_rank, i, MPI_COMM_WORLD,
                                        &requests[i]);
  }
  MPI_Start(&requests[4]);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void send_to_place(int place) {
  const int value = 10 * my_rank + place;
  MPI_Send(&value, 1, MPI_INT, next_rank, place, MPI_COMM_WORLD);
}

static void check_completed(const MPI_Request* requests, int place, const MPI_Status* status) {
  CHECK_STATUS(*status, previous_rank, place, MPI_INT, 1);
  CHECK_EQ(values[place], 10 * previous_rank + place);
  CHECK_EQ(requests[place] == MPI_REQUEST_NULL, place != 4);
}

static void free_mixture(MPI_Request* requests) {
  MPI_Request_free(&requests[4]);
  MPI_Request_free(&requests[5]);
  for (int i = 0; i < count; ++i) CHECK(requests[i] == MPI_REQUEST_NULL);
}

TEST_CASE("the any and some calls return just the request that completed, then MPI_UNDEFINED") {
  for (int c = 0; c < LENGTH(completions); ++c) {
    NOTE("completion %d", c);
    MPI_Request requests[count];
    MPI_Status statuses[count];
    int places[count];
    post_mixture(requests);
    for (int i = 0; i < LENGTH(live); ++i) {
      send_to_place(live[i]);
      CHECK_EQ(completions[c](requests, places, statuses), 1);
      CHECK_EQ(places[0], live[i]);
      check_completed(requests, live[i], &statuses[0]);
      MPI_Barrier(MPI_COMM_WORLD);
    }
    CHECK_EQ(completions[c](requests, places, statuses), MPI_UNDEFINED);
    free_mixture(requests);
  }
}

TEST_CASE("the any and some calls return each of several completed requests once") {
  for (int c = 0; c < LENGTH(completions); ++c) {
    NOTE("completion %d", c);
    MPI_Request requests[count];
    MPI_Status statuses[count];
    int places[count];
    int times[count] = {0};
    post_mixture(requests);
    for (int i = 0; i < LENGTH(live); ++i) send_to_place(live[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int done; (done = completions[c](requests, places, statuses)) != MPI_UNDEFINED;) {
      for (int i = 0; i < done; ++i) {
        check_completed(requests, places[i], &statuses[i]);
        ++times[places[i]];
      }
    }
    for (int i = 0; i < LENGTH(live); ++i) CHECK_EQ(times[live[i]], 1);
    free_mixture(requests);
  }
}

TEST_CASE(
    "the all calls change nothing until all are done, and give idle requests empty statuses") {
  for (int blocking = 0; blocking <= 1; ++blocking) {
    MPI_Request requests[count];
    MPI_Status statuses[count];
    post_mixture(requests);
    send_to_place(1);
    send_to_place(4);
    MPI_Barrier(MPI_COMM_WORLD);
    int done = 1;
    MPI_Testall(count, requests, &done, statuses);
    CHECK(!done && requests[1] != MPI_REQUEST_NULL);
    MPI_Barrier(MPI_COMM_WORLD);

    send_to_place(2);
    if (blocking) MPI_Waitall(count, requests, statuses);
    while (!blocking && !done) MPI_Testall(count, requests, &done, statuses);
    for (int i = 0; i < LENGTH(live); ++i) check_completed(requests, live[i], &statuses[live[i]]);
    CHECK_EMPTY(statuses[0]);
    CHECK_EMPTY(statuses[3]);
    CHECK_EMPTY(statuses[5]);
    free_mixture(requests);
  }
}

TEST_CASE("a null or inactive request completes at once with an empty status") {
  MPI_Request requests[2] = {MPI_REQUEST_NULL};
  MPI_Send_init(out, 1, MPI_BYTE, next_rank, 0, MPI_COMM_WORLD, &requests[1]);
  for (int i = 0; i < 2; ++i) {
    MPI_Status statuses[3];
    int done[2] = {0, 0};
    memset(statuses, 1, sizeof statuses);
    MPI_Wait(&requests[i], &statuses[0]);
    MPI_Test(&requests[i], &done[0], &statuses[1]);
    MPI_Request_get_status(requests[i], &done[1], &statuses[2]);
    CHECK(done[0] && done[1]);
    for (int call = 0; call < 3; ++call) {
      NOTE("request %d, call %d", i, call);
      CHECK_EMPTY(statuses[call]);
      CHECK(!was_cancelled(&statuses[call]));
    }
  }
  MPI_Request_free(&requests[1]);
}

TEST_CASE("an empty list of requests is complete") {
  MPI_Request unused = MPI_REQUEST_NULL;
  int done = 0;
  int place = 0;
  MPI_Startall(0, &unused);
  MPI_Waitall(0, &unused, MPI_STATUSES_IGNORE);
  MPI_Testall(0, &unused, &done, MPI_STATUSES_IGNORE);
  CHECK(done);
  MPI_Waitany(0, &unused, &place, MPI_STATUS_IGNORE);
  CHECK_EQ(place, MPI_UNDEFINED);
  MPI_Waitsome(0, &unused, &done, &place, MPI_STATUSES_IGNORE);
  CHECK_EQ(done, MPI_UNDEFINED);
}

TEST_CASE("MPI_Request_get_status makes progress and leaves the request alive") {
  MPI_Request requests[2];
  MPI_Status status;
  int done = 1;
  MPI_Irecv(in, longest, MPI_BYTE, previous_rank, 9, MPI_COMM_WORLD, &requests[0]);
  MPI_Request_get_status(requests[0], &done, &status);
  CHECK(!done);
  MPI_Barrier(MPI_COMM_WORLD);
  fill_bytes(out, longest, my_rank);
  MPI_Isend(out, longest, MPI_BYTE, next_rank, 9, MPI_COMM_WORLD, &requests[1]);
  while (!done) MPI_Request_get_status(requests[0], &done, &status);
  CHECK_STATUS(status, previous_rank, 9, MPI_BYTE, longest);
  CHECK_BYTES(in, longest, previous_rank);
  MPI_Status statuses[2];
  MPI_Waitall(2, requests, statuses);
  CHECK_STATUS(statuses[0], previous_rank, 9, MPI_BYTE, longest);
}

TEST_CASE("a send whose request was freed still arrives") {
  const int lengths[] = {8, longest};
  fill_bytes(out, longest, my_rank);
  for (int round = 0; round < 6; ++round) {
    const int length = lengths[round % 2];
    NOTE("round %d", round);
    MPI_Request request;
    if (round < 4) {
      (round < 2 ? MPI_Isend : MPI_Issend)(out, length, MPI_BYTE, next_rank, round, MPI_COMM_WORLD,
                                           &request);
    } else {
      MPI_Send_init(out, length, MPI_BYTE, next_rank, round, MPI_COMM_WORLD, &request);
      MPI_Start(&request);
    }
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    memset(in, 0, length);
    MPI_Irecv(in, length, MPI_BYTE, previous_rank, round, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, length, previous_rank);
  }
}

TEST_CASE("a cancelled receive takes nothing, and its neighbours keep their order") {
  for (int pattern = 0; pattern < 4; ++pattern) {
    NOTE("pattern %d", pattern);
    int got[3] = {-1, -1, -1};
    MPI_Request requests[3];
    MPI_Status statuses[3];
    for (int i = 0; i < 3; ++i) {
      MPI_Irecv(&got[i], 1, MPI_INT, pattern % 2 ? MPI_ANY_SOURCE : previous_rank,
                pattern / 2 ? MPI_ANY_TAG : 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Cancel(&requests[1]);
    MPI_Wait(&requests[1], &statuses[1]);
    CHECK(was_cancelled(&statuses[1]));
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 2; ++i) MPI_Send(&i, 1, MPI_INT, next_rank, 0, MPI_COMM_WORLD);
    MPI_Waitall(3, requests, statuses);
    CHECK(got[0] == 0 && got[1] == -1 && got[2] == 1);
    CHECK(!was_cancelled(&statuses[0]) && !was_cancelled(&statuses[2]));
  }
}

TEST_CASE("a cancelled persistent receive can start again, and a matched one is not cancelled") {
  int got = -1;
  MPI_Request request;
  MPI_Status status;
  MPI_Recv_init(&got, 1, MPI_INT, previous_rank, 0, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  CHECK(was_cancelled(&status));

  MPI_Start(&request);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Ssend(&my_rank, 1, MPI_INT, next_rank, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  CHECK(!was_cancelled(&status));
  CHECK_EQ(got, previous_rank);
  MPI_Request_free(&request);
}

// The receiver takes whatever comes, so this also holds where sends are never cancelled.
TEST_CASE("a send is either cancelled or delivered, and later sends are unharmed") {
  const int lengths[] = {8, longest};
  fill_bytes(out, longest, my_rank);
  for (int round = 0; round < 4; ++round) {
    NOTE("round %d", round);
    const int length = lengths[round % 2];
    int cancelled = 0;
    MPI_Status status;
    if (is_sender) {
      MPI_Request request;
      (round < 2 ? MPI_Isend : MPI_Issend)(out, length, MPI_BYTE, partner, 1, MPI_COMM_WORLD,
                                           &request);
      MPI_Cancel(&request);
      MPI_Barrier(MPI_COMM_WORLD);
      MPI_Wait(&request, &status);
      cancelled = was_cancelled(&status);
      MPI_Send(&cancelled, 1, MPI_INT, partner, 2, MPI_COMM_WORLD);
      continue;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (!is_receiver) continue;
    MPI_Recv(in, longest, MPI_BYTE, partner, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    const bool delivered = status.MPI_TAG == 1;
    if (delivered) {
      CHECK_BYTES(in, length, partner);
      MPI_Recv(in, longest, MPI_BYTE, partner, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    }
    CHECK_EQ(status.MPI_TAG, 2);
    memcpy(&cancelled, in, sizeof cancelled);
    CHECK_EQ(cancelled, !delivered);
  }
}

int main(int argc, char** argv) { return run_program(argc, argv); }

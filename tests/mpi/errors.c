// A caller's mistakes reach the right error handler with the right class, and MPI stays usable.
#include "harness.h"

static MPI_Comm returning;  // A copy of the world with MPI_ERRORS_RETURN.
static int data[4];

TEST_CASE("errors are fatal by default") {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Errhandler_free(&handler);
  CHECK(handler == MPI_ERRHANDLER_NULL);
}

TEST_CASE("bad point-to-point arguments are told apart") {
  MPI_Request request;
  MPI_Status status;
  int found = 0;
  CHECK_CLASS(MPI_Send(data, 1, MPI_INT, world_size, 0, returning), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, returning), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, returning), MPI_ERR_TAG);
  CHECK_CLASS(MPI_Send(data, -1, MPI_INT, 0, 0, returning), MPI_ERR_COUNT);
  CHECK_CLASS(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, returning), MPI_ERR_TYPE);
  CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, returning), MPI_ERR_BUFFER);
  CHECK_CLASS(MPI_Isend(data, 1, MPI_INT, -77, 0, returning, &request), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Ssend_init(data, 1, MPI_INT, 0, -77, returning, &request), MPI_ERR_TAG);
  CHECK_CLASS(MPI_Recv(data, 1, MPI_INT, world_size, 0, returning, &status), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Recv(data, 1, MPI_INT, 0, -77, returning, &status), MPI_ERR_TAG);
  CHECK_CLASS(MPI_Irecv(data, -1, MPI_INT, 0, 0, returning, &request), MPI_ERR_COUNT);
  CHECK_CLASS(MPI_Probe(world_size, 0, returning, &status), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Iprobe(0, -77, returning, &found, &status), MPI_ERR_TAG);
  CHECK_CLASS(
      MPI_Sendrecv(data, 1, MPI_INT, 0, 0, data + 1, 1, MPI_INT, world_size, 0, returning, &status),
      MPI_ERR_RANK);
  CHECK_CLASS(
      MPI_Sendrecv(data, 1, MPI_INT, world_size, 0, data + 1, 1, MPI_INT, 0, 0, returning, &status),
      MPI_ERR_RANK);

  MPI_Datatype uncommitted;
  MPI_Type_vector(2, 1, 2, MPI_INT, &uncommitted);
  CHECK_CLASS(MPI_Send(data, 1, uncommitted, 0, 0, returning), MPI_ERR_TYPE);
  MPI_Type_free(&uncommitted);

  // None of them left a message or a receive behind.
  MPI_Barrier(returning);
  MPI_Sendrecv(&my_rank, 1, MPI_INT, next_rank, 0, data, 2, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
               returning, &status);
  CHECK_STATUS(status, previous_rank, 0, MPI_INT, 1);
  CHECK_EQ(data[0], previous_rank);
}

TEST_CASE("bad collective arguments are told apart") {
  double number = 0;
  MPI_Request request;
  CHECK_CLASS(MPI_Bcast(data, 1, MPI_INT, world_size, returning), MPI_ERR_ROOT);
  CHECK_CLASS(MPI_Ibcast(data, 1, MPI_INT, -77, returning, &request), MPI_ERR_ROOT);
  CHECK_CLASS(MPI_Bcast(data, -1, MPI_INT, 0, returning), MPI_ERR_COUNT);
  CHECK_CLASS(MPI_Bcast(data, 1, MPI_DATATYPE_NULL, 0, returning), MPI_ERR_TYPE);
  CHECK_CLASS(MPI_Reduce(data, data + 1, 1, MPI_INT, MPI_SUM, world_size, returning), MPI_ERR_ROOT);
  CHECK_CLASS(MPI_Allreduce(data, data + 1, 1, MPI_INT, MPI_OP_NULL, returning), MPI_ERR_OP);
  CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_DOUBLE, MPI_BAND, returning), MPI_ERR_OP);
  CHECK_CLASS(MPI_Scan(data, data + 1, 1, MPI_INT, MPI_MINLOC, returning), MPI_ERR_OP);
  CHECK_CLASS(MPI_Alltoall(data, -1, MPI_INT, data + 1, -1, MPI_INT, returning), MPI_ERR_COUNT);

  int sum = 1;
  CHECK_EQ(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, returning), MPI_SUCCESS);
  CHECK_EQ(sum, world_size);
}

/// Errors with no communicator go to MPI_COMM_SELF since MPI 4, and to MPI_COMM_WORLD before.
static void set_predefined_handlers(MPI_Errhandler handler) {
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

TEST_CASE("null and predefined handles are refused where they make no sense") {
  set_predefined_handlers(MPI_ERRORS_RETURN);
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Request request = MPI_REQUEST_NULL;
  CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Comm_rank(MPI_COMM_NULL, data), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Comm_dup(MPI_COMM_NULL, &comm), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
  CHECK_CLASS(MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_NULL, &comm), MPI_ERR_GROUP);
  CHECK_CLASS(MPI_Request_free(&request), MPI_ERR_REQUEST);
  CHECK_CLASS(MPI_Start(&request), MPI_ERR_REQUEST);
  set_predefined_handlers(MPI_ERRORS_ARE_FATAL);
}

TEST_CASE("a buffered send that does not fit is refused") {
  if (library_is("Open MPI")) return;  // Later messages to the same rank never arrive.
  static char attached[MPI_BSEND_OVERHEAD + 16];
  static char message[mib];
  void* address = NULL;
  MPI_Buffer_attach(attached, sizeof attached);
  CHECK_CLASS(MPI_Bsend(message, mib, MPI_BYTE, next_rank, 0, returning), MPI_ERR_BUFFER);
  MPI_Buffer_detach(&address, data);
}

TEST_CASE("a message too long for its receive is an error, and writes nothing past the buffer") {
  enum { longest = 200 * kib, guard_length = 64 };
  static char out[longest];
  static char in[longest + guard_length];
  const int lengths[][2] = {{8, 0}, {8, 7}, {3000, 100}, {longest, 8}, {longest, longest - 1}};
  for (int round = 0; round < 2 * LENGTH(lengths) && partner != my_rank; ++round) {
    const int length = lengths[round / 2][0];
    const int room = lengths[round / 2][1];
    const bool expected = round % 2 == 0;
    if (length == longest && library_is("Open MPI")) continue;  // It overruns the buffer.
    NOTE("%d bytes into %d, expected %d", length, room, expected);
    if (is_sender) {
      if (expected) await_signal(partner);
      CHECK_EQ(MPI_Send(out, length, MPI_BYTE, partner, round, returning), MPI_SUCCESS);
      continue;
    }
    fill_bytes(in + room, length - room + guard_length, round);
    MPI_Status status;
    if (expected) {
      MPI_Request request;
      MPI_Irecv(in, room, MPI_BYTE, partner, MPI_ANY_TAG, returning, &request);
      signal_rank(partner);
      CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
    } else {
      MPI_Probe(partner, MPI_ANY_TAG, returning, &status);
      CHECK_CLASS(MPI_Recv(in, room, MPI_BYTE, partner, MPI_ANY_TAG, returning, &status),
                  MPI_ERR_TRUNCATE);
    }
    CHECK_EQ(status.MPI_SOURCE, partner);
    CHECK_EQ(status.MPI_TAG, round);
    CHECK_BYTES(in + room, length - room + guard_length, round);
  }
}

/// Posts three receives, of which the last is too short, and lets them all be matched.
static void post_with_one_truncated(MPI_Request* requests) {
  static const int out[2] = {5, 6};
  for (int i = 0; i < 3; ++i) MPI_Irecv(&data[i], 1, MPI_INT, partner, i, returning, &requests[i]);
  for (int i = 0; i < 3; ++i) MPI_Ssend(out, i == 2 ? 2 : 1, MPI_INT, partner, i, returning);
  MPI_Sendrecv(NULL, 0, MPI_INT, partner, 3, NULL, 0, MPI_INT, partner, 3, returning,
               MPI_STATUS_IGNORE);
}

TEST_CASE("calls that complete several requests say MPI_ERR_IN_STATUS, and which one failed") {
  // MPICH raises these on MPI_COMM_SELF, not on the requests' communicator.
  if (library_is("MPICH")) set_predefined_handlers(MPI_ERRORS_RETURN);
  for (int call = 0; call < 4 && partner != my_rank; ++call) {
    NOTE("call %d", call);
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int places[3] = {0, 1, 2};
    int done = 0;
    int code = MPI_SUCCESS;
    post_with_one_truncated(requests);
    memset(statuses, 1, sizeof statuses);
    switch (call) {
      case 0: code = MPI_Waitall(3, requests, statuses); break;
      case 1: code = MPI_Testall(3, requests, &done, statuses); break;
      case 2: code = MPI_Waitsome(3, requests, &done, places, statuses); break;
      default: code = MPI_Testsome(3, requests, &done, places, statuses);
    }
    CHECK_CLASS(code, MPI_ERR_IN_STATUS);
    if (call >= 2) CHECK_EQ(done, 3);
    for (int i = 0; i < 3; ++i) {
      CHECK_CLASS(statuses[i].MPI_ERROR, places[i] == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    }
  }
  set_predefined_handlers(MPI_ERRORS_ARE_FATAL);
}

TEST_CASE("a call that completes one request leaves the status's error field alone") {
  MPI_Status status;
  status.MPI_ERROR = 12345;
  MPI_Request request;
  MPI_Irecv(data, 1, MPI_INT, previous_rank, 0, returning, &request);
  MPI_Send(&my_rank, 1, MPI_INT, next_rank, 0, returning);
  CHECK_EQ(MPI_Wait(&request, &status), MPI_SUCCESS);
  CHECK_EQ(status.MPI_ERROR, 12345);
}

static struct {
  int calls;
  int error_class;
  int rank;
  MPI_Comm comm;
} seen;

static void record_error(MPI_Comm* comm, int* code, ...) {
  ++seen.calls;
  seen.error_class = class_of(*code);
  seen.comm = *comm;
  MPI_Comm_rank(*comm, &seen.rank);
}

/// `code` is what the failing call returned.
static void check_seen(int code, int calls, int error_class, MPI_Comm comm) {
  if (!library_is("MPICH")) CHECK_CLASS(code, error_class);  // It returns MPI_SUCCESS.
  CHECK_EQ(seen.calls, calls);
  CHECK_EQ(seen.error_class, error_class);
  CHECK_EQ(seen.rank, my_rank);
  CHECK(seen.comm == comm);
}

TEST_CASE("a user's handler runs once for each error, outlives its handle and is inherited") {
  MPI_Errhandler handler;
  MPI_Comm parent;
  MPI_Comm children[2];
  MPI_Comm_create_errhandler(record_error, &handler);
  MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  MPI_Comm_set_errhandler(parent, handler);
  MPI_Errhandler_free(&handler);

  check_seen(MPI_Send(data, 1, MPI_INT, world_size, 0, parent), 1, MPI_ERR_RANK, parent);
  CHECK_EQ(MPI_Comm_call_errhandler(parent, MPI_ERR_OTHER), MPI_SUCCESS);
  check_seen(MPI_ERR_OTHER, 2, MPI_ERR_OTHER, parent);

  MPI_Comm_dup(parent, &children[0]);
  MPI_Comm_split(parent, 0, 0, &children[1]);
  MPI_Comm_free(&parent);
  for (int i = 0; i < 2; ++i) {
    check_seen(MPI_Bcast(data, 1, MPI_INT, world_size, children[i]), 3 + i, MPI_ERR_ROOT,
               children[i]);
  }

  if (partner != my_rank) {
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, partner, 0, children[0], &request);
    MPI_Send(data + 1, 2, MPI_INT, partner, 0, children[0]);
    check_seen(MPI_Wait(&request, MPI_STATUS_IGNORE), 5, MPI_ERR_TRUNCATE, children[0]);
  }
  for (int i = 0; i < 2; ++i) MPI_Comm_free(&children[i]);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_dup(MPI_COMM_WORLD, &returning);
  MPI_Comm_set_errhandler(returning, MPI_ERRORS_RETURN);
  run_cases(argc, argv);
  MPI_Comm_free(&returning);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

// Programs that finish only if every rank gets to run and every operation advances.
#include <unistd.h>

#include "harness.h"

enum { longest = mib };
static char out[longest];
static char in[longest];

static void poll_with(int call, MPI_Request* request) {
  int place = 0;
  for (int done = 0; !done;) {
    switch (call) {
      case 0: MPI_Test(request, &done, MPI_STATUS_IGNORE); break;
      case 1: MPI_Testall(1, request, &done, MPI_STATUSES_IGNORE); break;
      case 2: MPI_Testany(1, request, &place, &done, MPI_STATUS_IGNORE); break;
      case 3: MPI_Testsome(1, request, &done, &place, MPI_STATUSES_IGNORE); break;
      default: MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    }
  }
  MPI_Wait(request, MPI_STATUS_IGNORE);
}

// The token goes downwards, against the order in which a scheduler is likely to run ranks.
TEST_CASE("a token passes through ranks that all poll for it") {
  for (int call = 0; call < 6; ++call) {
    NOTE("call %d", call);
    int token = 0;
    if (my_rank < world_size - 1) {
      for (int found = call < 5; !found;) {
        MPI_Iprobe(next_rank, call, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
      }
      MPI_Request request;
      MPI_Irecv(&token, 1, MPI_INT, next_rank, call, MPI_COMM_WORLD, &request);
      poll_with(call, &request);
    }
    CHECK_EQ(token++, world_size - 1 - my_rank);
    if (my_rank > 0) MPI_Send(&token, 1, MPI_INT, previous_rank, call, MPI_COMM_WORLD);
  }
}

TEST_CASE("a rank may sleep between polls") {
  MPI_Request barrier;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int done = 0; !done; usleep(200)) MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
  CHECK(barrier == MPI_REQUEST_NULL);
}

TEST_CASE("a long send advances while its sender waits for the reply") {
  if (is_sender) {
    MPI_Request request;
    fill_bytes(out, longest, my_rank);
    MPI_Isend(out, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &request);
    await_signal(partner);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (is_receiver) {
    MPI_Recv(in, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    signal_rank(partner);
    CHECK_BYTES(in, longest, partner);
  }
}

TEST_CASE("a posted receive advances while its rank is in a barrier") {
  MPI_Request request = MPI_REQUEST_NULL;
  if (is_sender) {
    fill_bytes(out, longest, seed_of(my_rank, 1));
    MPI_Ssend(out, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
  } else if (is_receiver) {
    MPI_Irecv(in, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (is_receiver) CHECK_BYTES(in, longest, seed_of(partner, 1));
}

static void add_ints(void* from, void* into, int* count, MPI_Datatype* type) {
  CHECK(*type == MPI_INT);
  for (int i = 0; i < *count; ++i) ((int*)into)[i] += ((int*)from)[i];
}

TEST_CASE("collectives advance, user operators too, while all ranks but one wait on a receive") {
  MPI_Op user_sum;
  MPI_Op_create(add_ints, 0, &user_sum);
  for (int round = 0; round < 8; ++round) {
    NOTE("round %d", round);
    const int count = round % 2 == 0 ? 1 : 30000;
    const int leader = round / 2 % 2 == 0 ? 0 : world_size - 1;
    int* sums = allocate(count, sizeof(int));
    for (int i = 0; i < count; ++i) sums[i] = i + 1;
    fill_bytes(in, count, my_rank);
    MPI_Request requests[3];
    MPI_Iallreduce(MPI_IN_PLACE, sums, count, MPI_INT, round < 4 ? MPI_SUM : user_sum,
                   MPI_COMM_WORLD, &requests[0]);
    MPI_Ibcast(in, count, MPI_BYTE, world_size / 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
    if (my_rank != leader) await_signal(previous_rank);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    if (next_rank != leader) signal_rank(next_rank);
    for (int i = 0; i < count; ++i) CHECK_EQ(sums[i], (i + 1L) * world_size);
    CHECK_BYTES(in, count, world_size / 2);
    free(sums);
  }
  MPI_Op_free(&user_sum);
}

TEST_CASE("a nonblocking barrier detects the end of a sparse exchange") {
  enum { fan_out = 3 };
  for (int round = 0; round < 5; ++round) {
    MPI_Request sends[fan_out];
    for (int i = 0; i < fan_out; ++i) {
      MPI_Issend(NULL, 0, MPI_BYTE, (my_rank + i * (round + 1)) % world_size, round, MPI_COMM_WORLD,
                 &sends[i]);
    }
    int received = 0;
    MPI_Request barrier;
    for (int all_sent = 0, all_done = 0; !all_done;) {
      int found = 0;
      MPI_Message message;
      MPI_Improbe(MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &found, &message, MPI_STATUS_IGNORE);
      if (found) {
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        ++received;
      }
      if (all_sent) {
        MPI_Test(&barrier, &all_done, MPI_STATUS_IGNORE);
      } else {
        MPI_Testall(fan_out, sends, &all_sent, MPI_STATUSES_IGNORE);
        if (all_sent) MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
      }
    }
    CHECK_EQ(received, fan_out);
  }
}

// The standard calls this unsafe, yet legacy codes do it and every implementation allows it.
TEST_CASE("short sends complete before their receives are posted") {
  if (world_size == 1) return;
  const int lengths[] = {0, 8, 200, 1024, 4000};
  for (int l = 0; l < LENGTH(lengths); ++l) {
    NOTE("%d bytes", lengths[l]);
    enum { burst = 4 };
    for (int i = 0; i < burst; ++i) {
      fill_bytes(out, lengths[l], seed_of(my_rank, i));
      MPI_Send(out, lengths[l], MPI_BYTE, next_rank, 1, MPI_COMM_WORLD);
      MPI_Send(out, lengths[l], MPI_BYTE, previous_rank, 2, MPI_COMM_WORLD);
    }
    for (int i = 0; i < burst; ++i) {
      MPI_Recv(in, lengths[l], MPI_BYTE, next_rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK_BYTES(in, lengths[l], seed_of(next_rank, i));
      MPI_Recv(in, lengths[l], MPI_BYTE, previous_rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK_BYTES(in, lengths[l], seed_of(previous_rank, i));
    }
  }
}

/// The job as a whole sends `total` messages. They are windows on one array, so they cost the
/// sender no memory and yet all differ.
static void receive_last_first(int total, int ints) {
  const int count = total / world_size + 1;
  int* source = allocate(count + ints, sizeof(int));
  int* got = allocate(ints, sizeof(int));
  MPI_Request* sends = allocate(count, sizeof(MPI_Request));
  for (int i = 0; i < count + ints; ++i) source[i] = i + my_rank;
  for (int tag = 0; tag < count; ++tag) {
    MPI_Isend(source + tag, ints, MPI_INT, partner, tag, MPI_COMM_WORLD, &sends[tag]);
  }
  for (int i = 0; i < count; ++i) {
    const int tag = count - 1 - i;
    MPI_Recv(got, ints, MPI_INT, partner, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(got[0], tag + partner);
    CHECK_EQ(got[ints / 2], tag + partner + ints / 2);
    CHECK_EQ(got[ints - 1], tag + partner + ints - 1);
  }
  MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
  free(sends);
  free(got);
  free(source);
}

TEST_CASE("many short sends can be received last first") { receive_last_first(30000, 2); }
TEST_CASE("many medium sends can be received last first") { receive_last_first(20000, 1000); }
TEST_CASE("many long sends can be received last first") { receive_last_first(10000, 20000); }

TEST_CASE("many posted receives can be matched last first") {
  const int count = 20000 / world_size + 1;
  int* got = allocate(count, sizeof(int));
  MPI_Request* receives = allocate(count, sizeof(MPI_Request));
  for (int tag = 0; tag < count; ++tag) {
    MPI_Irecv(&got[tag], 1, MPI_INT, tag % 2 ? partner : MPI_ANY_SOURCE, tag, MPI_COMM_WORLD,
              &receives[tag]);
  }
  for (int tag = count - 1; tag >= 0; --tag) {
    MPI_Send(&tag, 1, MPI_INT, partner, tag, MPI_COMM_WORLD);
  }
  MPI_Waitall(count, receives, MPI_STATUSES_IGNORE);
  for (int tag = 0; tag < count; ++tag) CHECK_EQ(got[tag], tag);
  free(receives);
  free(got);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

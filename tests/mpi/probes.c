// Looking at a message before receiving it, and what a status says about it.
#include "harness.h"

enum { longest = 300 * kib };
static char out[longest];
static char in[longest];
static const int lengths[] = {longest, 0, 12, 5000};

static void send_each_length(MPI_Request* requests) {
  fill_bytes(out, longest, my_rank);
  for (int i = 0; i < LENGTH(lengths); ++i) {
    MPI_Isend(out, lengths[i], MPI_BYTE, next_rank, i, MPI_COMM_WORLD, &requests[i]);
  }
}

static bool is_waiting(int source, int tag) {
  int found = -1;
  MPI_Iprobe(source, tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

TEST_CASE("a probe reports the message that a receive would get, and leaves it") {
  MPI_Request sends[LENGTH(lengths)];
  send_each_length(sends);
  MPI_Status status;
  MPI_Probe(previous_rank, 3, MPI_COMM_WORLD, &status);
  CHECK_STATUS(status, previous_rank, 3, MPI_BYTE, lengths[3]);
  for (int i = 0; i < LENGTH(lengths); ++i) {
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, previous_rank, i, MPI_BYTE, lengths[i]);
    for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, i, MPI_COMM_WORLD, &found, &status);
    CHECK_STATUS(status, previous_rank, i, MPI_BYTE, lengths[i]);
    MPI_Recv(in, lengths[i], MPI_BYTE, previous_rank, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, lengths[i], previous_rank);
    CHECK(!is_waiting(previous_rank, i));
  }
  CHECK(!is_waiting(MPI_ANY_SOURCE, MPI_ANY_TAG));
  MPI_Waitall(LENGTH(lengths), sends, MPI_STATUSES_IGNORE);
}

TEST_CASE("a blocked probe sleeps through other messages and wakes for its own") {
  if (is_sender) {
    MPI_Request other;
    await_signal(partner);
    MPI_Isend(out, 1, MPI_BYTE, partner, 1, MPI_COMM_WORLD, &other);
    compute_for(0.0005);
    MPI_Send(out, 2, MPI_BYTE, partner, 2, MPI_COMM_WORLD);
    MPI_Wait(&other, MPI_STATUS_IGNORE);
  } else if (is_receiver) {
    MPI_Status status;
    signal_rank(partner);
    MPI_Probe(MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &status);
    CHECK_STATUS(status, partner, 2, MPI_BYTE, 2);
    MPI_Recv(in, 2, MPI_BYTE, partner, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 1, MPI_BYTE, partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

TEST_CASE("a probe does not see a message that a posted receive took") {
  MPI_Request requests[3];
  MPI_Irecv(in, longest, MPI_BYTE, previous_rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, longest, MPI_BYTE, next_rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(out, 2, MPI_BYTE, next_rank, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Status status;
  MPI_Probe(previous_rank, 0, MPI_COMM_WORLD, &status);
  CHECK_STATUS(status, previous_rank, 0, MPI_BYTE, 2);
  char small[2];
  MPI_Recv(small, 2, MPI_BYTE, previous_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

TEST_CASE("matched probes take messages out of matching, to be received in any order") {
  for (int round = 0; round < 2; ++round) {
    MPI_Request sends[LENGTH(lengths)];
    MPI_Message messages[LENGTH(lengths)];
    MPI_Status status;
    send_each_length(sends);
    for (int i = 0; i < LENGTH(lengths); ++i) {
      int found = (i + round) % 2;
      if (found) MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &messages[i], &status);
      while (!found) MPI_Improbe(previous_rank, i, MPI_COMM_WORLD, &found, &messages[i], &status);
      CHECK_STATUS(status, previous_rank, i, MPI_BYTE, lengths[i]);
      CHECK(!is_waiting(previous_rank, i));
    }
    int found = 1;
    MPI_Message none;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &none, &status);
    CHECK(!found);

    for (int i = LENGTH(lengths) - 1; i >= 0; --i) {
      NOTE("round %d, message %d", round, i);
      memset(in, 0, lengths[i]);
      if (round == 0) {
        MPI_Mrecv(in, longest, MPI_BYTE, &messages[i], &status);
      } else {
        MPI_Request request;
        MPI_Imrecv(in, longest, MPI_BYTE, &messages[i], &request);
        MPI_Wait(&request, &status);
      }
      CHECK(messages[i] == MPI_MESSAGE_NULL);
      CHECK_STATUS(status, previous_rank, i, MPI_BYTE, lengths[i]);
      CHECK_BYTES(in, lengths[i], previous_rank);
    }
    MPI_Waitall(LENGTH(lengths), sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST_CASE("probing MPI_PROC_NULL finds an empty message at once") {
  MPI_Status statuses[6];
  int found[2] = {0, 0};
  MPI_Message messages[2];
  MPI_Probe(MPI_PROC_NULL, 1, MPI_COMM_WORLD, &statuses[0]);
  MPI_Iprobe(MPI_PROC_NULL, 1, MPI_COMM_WORLD, &found[0], &statuses[1]);
  MPI_Mprobe(MPI_PROC_NULL, 1, MPI_COMM_WORLD, &messages[0], &statuses[2]);
  MPI_Improbe(MPI_PROC_NULL, 1, MPI_COMM_WORLD, &found[1], &messages[1], &statuses[3]);
  CHECK(found[0] && found[1]);
  CHECK(messages[0] == MPI_MESSAGE_NO_PROC && messages[1] == MPI_MESSAGE_NO_PROC);

  MPI_Request request;
  MPI_Mrecv(in, 1, MPI_BYTE, &messages[0], &statuses[4]);
  MPI_Imrecv(in, 1, MPI_BYTE, &messages[1], &request);
  MPI_Wait(&request, &statuses[5]);
  CHECK(messages[0] == MPI_MESSAGE_NULL && messages[1] == MPI_MESSAGE_NULL);
  for (int i = 0; i < LENGTH(statuses); ++i) {
    NOTE("call %d", i);
    CHECK_STATUS(statuses[i], MPI_PROC_NULL, MPI_ANY_TAG, MPI_BYTE, 0);
  }
}

TEST_CASE("a status counts whole items, or says MPI_UNDEFINED, and counts elements regardless") {
  MPI_Datatype triple;
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  for (int ints = 0; ints <= 7; ++ints) {
    NOTE("%d ints", ints);
    MPI_Status status;
    MPI_Sendrecv(out, ints, MPI_INT, next_rank, 0, in, 3, triple, previous_rank, 0, MPI_COMM_WORLD,
                 &status);
    CHECK_EQ(count_of(&status, triple), ints % 3 == 0 ? ints / 3 : MPI_UNDEFINED);
    int elements = -1;
    MPI_Get_elements(&status, triple, &elements);
    CHECK_EQ(elements, ints);
    int cancelled = 1;
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled);
  }
  MPI_Type_free(&triple);
}

TEST_CASE("a status gives back what was set in it") {
  MPI_Status status = {0};
  MPI_Status_set_elements(&status, MPI_DOUBLE, 11);
  for (int set = 0; set <= 1; ++set) {
    int cancelled = -1;
    MPI_Status_set_cancelled(&status, set);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK_EQ(cancelled != 0, set);
    CHECK_EQ(count_of(&status, MPI_DOUBLE), 11);
  }
}

int main(int argc, char** argv) { return run_program(argc, argv); }

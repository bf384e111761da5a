// The four send modes, each in its blocking, nonblocking and persistent form.
#include "harness.h"

typedef int BlockingSend(const void*, int, MPI_Datatype, int, int, MPI_Comm);
typedef int RequestSend(const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);

typedef struct {
  const char* name;
  BlockingSend* blocking;
  RequestSend* nonblocking;
  RequestSend* persistent;
} Mode;

static const Mode standard = {"standard", MPI_Send, MPI_Isend, MPI_Send_init};
static const Mode buffered = {"buffered", MPI_Bsend, MPI_Ibsend, MPI_Bsend_init};
static const Mode synchronous = {"synchronous", MPI_Ssend, MPI_Issend, MPI_Ssend_init};
static const Mode ready = {"ready", MPI_Rsend, MPI_Irsend, MPI_Rsend_init};
static const Mode* const modes[] = {&standard, &buffered, &synchronous, &ready};

enum Form { blocking, nonblocking, persistent, form_count };
enum { longest = 200 * kib + 3 };
static const int lengths[] = {0, 8, 3000, longest};
static char out[longest];
static char in[longest];

/// Sends from `out` and returns when the send is complete.
static void send_in_form(const Mode* mode, int form, int length, int destination, int tag) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == blocking) {
    mode->blocking(out, length, MPI_BYTE, destination, tag, MPI_COMM_WORLD);
  } else if (form == nonblocking) {
    mode->nonblocking(out, length, MPI_BYTE, destination, tag, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    mode->persistent(out, length, MPI_BYTE, destination, tag, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
  }
  CHECK(request == MPI_REQUEST_NULL);
}

static char* attached;
static int attached_size;

static void attach_room_for(int messages, int length) {
  int packed = 0;
  MPI_Pack_size(length, MPI_BYTE, MPI_COMM_WORLD, &packed);
  attached_size = messages * (packed + MPI_BSEND_OVERHEAD);
  attached = allocate(attached_size, 1);
  MPI_Buffer_attach(attached, attached_size);
}

/// Spoils the buffer too, which shows if anything was still in it.
static void detach(void) {
  char* address = NULL;
  int size = 0;
  MPI_Buffer_detach(&address, &size);
  CHECK(address == attached);
  CHECK_EQ(size, attached_size);
  fill_bytes(attached, size, 0);
  free(attached);
}

TEST_CASE("every mode and form delivers, and leaves the send buffer free for reuse") {
  attach_room_for(3, longest);
  int tag = 0;
  for (int m = 0; m < LENGTH(modes); ++m) {
    for (int form = 0; form < form_count; ++form) {
      for (int l = 0; l < LENGTH(lengths); ++l, ++tag) {
        NOTE("%s, form %d, %d bytes", modes[m]->name, form, lengths[l]);
        MPI_Request request;
        MPI_Irecv(in, longest, MPI_BYTE, previous_rank, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        MPI_Barrier(MPI_COMM_WORLD);  // A ready send needs the receive posted.
        fill_bytes(out, lengths[l], seed_of(my_rank, tag));
        send_in_form(modes[m], form, lengths[l], next_rank, tag);
        memset(out, 0, lengths[l]);
        MPI_Status status;
        MPI_Wait(&request, &status);
        CHECK_STATUS(status, previous_rank, tag, MPI_BYTE, lengths[l]);
        CHECK_BYTES(in, lengths[l], seed_of(previous_rank, tag));
      }
    }
  }
  detach();
}

TEST_CASE("persistent requests carry fresh data each time they start") {
  attach_room_for(3, longest);
  for (int m = 0; m < LENGTH(modes); ++m) {
    for (int l = 0; l < LENGTH(lengths); ++l) {
      MPI_Request requests[2];
      MPI_Recv_init(in, longest, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
      modes[m]->persistent(out, lengths[l], MPI_BYTE, next_rank, l, MPI_COMM_WORLD, requests + 1);
      for (int round = 0; round < 3; ++round) {
        NOTE("%s, %d bytes, round %d", modes[m]->name, lengths[l], round);
        fill_bytes(out, lengths[l], seed_of(my_rank, round));
        if (modes[m] == &ready) {
          MPI_Start(&requests[0]);
          MPI_Barrier(MPI_COMM_WORLD);
          MPI_Start(&requests[1]);
        } else {
          MPI_Barrier(MPI_COMM_WORLD);  // Bounds what the attached buffer holds.
          MPI_Startall(2, requests);
        }
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
        CHECK_STATUS(statuses[0], previous_rank, l, MPI_BYTE, lengths[l]);
        CHECK_BYTES(in, lengths[l], seed_of(previous_rank, round));
      }
      MPI_Request_free(&requests[0]);
      MPI_Request_free(&requests[1]);
    }
  }
  detach();
}

TEST_CASE("a synchronous request stays incomplete until its receive starts, even if probed") {
  for (int l = 0; l < LENGTH(lengths); ++l) {
    NOTE("%d bytes", lengths[l]);
    MPI_Request request;
    fill_bytes(out, lengths[l], my_rank);
    MPI_Issend(out, lengths[l], MPI_BYTE, next_rank, l, MPI_COMM_WORLD, &request);
    MPI_Probe(previous_rank, l, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int attempt = 0; attempt < 3; ++attempt) {
      int done = 1;
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      CHECK(!done);
      MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Recv(in, longest, MPI_BYTE, previous_rank, l, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, lengths[l], previous_rank);
  }
}

TEST_CASE("nothing after a synchronous send happens before its receive starts") {
  for (int form = 0; form < form_count; ++form) {
    NOTE("form %d", form);
    if (is_sender) {
      send_in_form(&synchronous, form, 8, partner, form);
      signal_rank(partner);
    } else if (is_receiver) {
      MPI_Probe(partner, form, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      for (const double end = MPI_Wtime() + 0.005; MPI_Wtime() < end;) {
        int sender_went_on = 1;
        MPI_Iprobe(partner, signal_tag, MPI_COMM_WORLD, &sender_went_on, MPI_STATUS_IGNORE);
        CHECK(!sender_went_on);
      }
      MPI_Recv(in, 8, MPI_BYTE, partner, form, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      await_signal(partner);
    }
  }
}

TEST_CASE("buffered sends complete with no receive, in just the room the standard asks for") {
  attach_room_for(form_count, longest);
  for (int form = 0; form < form_count; ++form) {
    fill_bytes(out, longest, seed_of(my_rank, form));
    send_in_form(&buffered, form, longest, next_rank, form);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  for (int form = form_count - 1; form >= 0; --form) {
    MPI_Recv(in, longest, MPI_BYTE, previous_rank, form, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, longest, seed_of(previous_rank, form));
  }
  detach();
}

TEST_CASE("detaching waits until buffered messages have left the buffer") {
  if (is_sender) {
    attach_room_for(1, longest);
    fill_bytes(out, longest, my_rank);
    MPI_Bsend(out, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
    signal_rank(partner);
    detach();
  } else if (is_receiver) {
    await_signal(partner);
    compute_for(0.001);
    MPI_Recv(in, longest, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, longest, partner);
  }
}

TEST_CASE("room in the attached buffer is reused once its message is received") {
  enum { length = 70 * kib };
  attach_room_for(3, length);
  for (int round = 0; round < 20; ++round) {
    fill_bytes(out, length, seed_of(my_rank, round));
    MPI_Bsend(out, length, MPI_BYTE, next_rank, 0, MPI_COMM_WORLD);
    MPI_Recv(in, length, MPI_BYTE, previous_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, length, seed_of(previous_rank, round));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  detach();
}

TEST_CASE("MPI_PROC_NULL takes any send and gives an empty message") {
  attach_room_for(1, 8);
  for (int m = 0; m < LENGTH(modes); ++m) {
    for (int form = 0; form < form_count; ++form) send_in_form(modes[m], form, 8, MPI_PROC_NULL, 1);
  }
  detach();

  fill_bytes(in, 8, 1);
  MPI_Status statuses[3];
  MPI_Request request;
  MPI_Recv(in, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &statuses[0]);
  MPI_Irecv(in, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, &statuses[1]);
  MPI_Recv_init(in, 8, MPI_BYTE, MPI_PROC_NULL, 1, MPI_COMM_WORLD, &request);
  MPI_Start(&request);
  MPI_Wait(&request, &statuses[2]);
  MPI_Request_free(&request);
  for (int form = 0; form < form_count; ++form) {
    if (form == persistent && library_is("MPICH")) continue;  // It gives an empty status.
    NOTE("form %d", form);
    CHECK_STATUS(statuses[form], MPI_PROC_NULL, MPI_ANY_TAG, MPI_BYTE, 0);
  }
  CHECK_BYTES(in, 8, 1);
}

TEST_CASE("a shift along a line leaves the open end untouched") {
  const int to = my_rank + 1 < world_size ? my_rank + 1 : MPI_PROC_NULL;
  const int from = my_rank > 0 ? my_rank - 1 : MPI_PROC_NULL;
  int value = -1;
  MPI_Status status;
  MPI_Sendrecv(&my_rank, 1, MPI_INT, to, 4, &value, 1, MPI_INT, from, 4, MPI_COMM_WORLD, &status);
  CHECK_EQ(value, my_rank - 1);
  CHECK_STATUS(status, from, my_rank > 0 ? 4 : MPI_ANY_TAG, MPI_INT, my_rank > 0);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, to, 4, from, 4, MPI_COMM_WORLD, &status);
  CHECK_EQ(value, my_rank > 0 ? my_rank - 2 : -1);
  CHECK_STATUS(status, from, my_rank > 0 ? 4 : MPI_ANY_TAG, MPI_INT, my_rank > 0);
}

TEST_CASE("MPI_Isendrecv and MPI_Isendrecv_replace shift data around a ring") {
  for (int l = 0; l < LENGTH(lengths); ++l) {
    const int length = lengths[l];
    NOTE("%d bytes", length);
    MPI_Request request;
    fill_bytes(out, length, my_rank);
    MPI_Isendrecv(out, length, MPI_BYTE, next_rank, 1, in, longest, MPI_BYTE, previous_rank, 1,
                  MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, length, previous_rank);
    MPI_Isendrecv_replace(in, length, MPI_BYTE, previous_rank, 2, next_rank, 2, MPI_COMM_WORLD,
                          &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_BYTES(in, length, my_rank);
  }
}

#if MPI_VERSION >= 4
TEST_CASE("the functions with 64-bit counts do as the others") {
  typedef int WideBlocking(const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm);
  typedef int WideRequest(const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*);
  WideBlocking* const blocking_sends[] = {MPI_Send_c, MPI_Bsend_c, MPI_Ssend_c, MPI_Rsend_c};
  WideRequest* const nonblocking_sends[] = {MPI_Isend_c, MPI_Ibsend_c, MPI_Issend_c, MPI_Irsend_c};
  WideRequest* const persistent_sends[] = {MPI_Send_init_c, MPI_Bsend_init_c, MPI_Ssend_init_c,
                                           MPI_Rsend_init_c};
  enum { length = 50 };
  attach_room_for(form_count, length);
  MPI_Request receive;
  MPI_Recv_init_c(in, longest, MPI_BYTE, previous_rank, MPI_ANY_TAG, MPI_COMM_WORLD, &receive);
  for (int tag = 0; tag < form_count * LENGTH(modes); ++tag) {
    const int mode = tag / form_count;
    NOTE("%s, form %d", modes[mode]->name, tag % form_count);
    fill_bytes(out, length, seed_of(my_rank, tag));
    MPI_Start(&receive);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Request send = MPI_REQUEST_NULL;
    if (tag % form_count == blocking) {
      blocking_sends[mode](out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD);
    } else if (tag % form_count == nonblocking) {
      nonblocking_sends[mode](out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD, &send);
    } else {
      persistent_sends[mode](out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD, &send);
      MPI_Start(&send);
    }
    MPI_Status status;
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, &status);
    if (send != MPI_REQUEST_NULL) MPI_Request_free(&send);
    CHECK_STATUS(status, previous_rank, tag, MPI_BYTE, length);
    CHECK_BYTES(in, length, seed_of(previous_rank, tag));
  }
  MPI_Request_free(&receive);
  detach();

  MPI_Barrier(MPI_COMM_WORLD);
  fill_bytes(out, length, my_rank);
  MPI_Sendrecv_c(out, length, MPI_BYTE, next_rank, 0, in, length, MPI_BYTE, previous_rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK_BYTES(in, length, previous_rank);
  MPI_Sendrecv_replace_c(in, length, MPI_BYTE, previous_rank, 1, next_rank, 1, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
  CHECK_BYTES(in, length, my_rank);
}
#endif

int main(int argc, char** argv) { return run_program(argc, argv); }

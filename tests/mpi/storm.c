// Seeded random traffic, checked against MPI's ordering rules. Ranks compute in bursts, and
// different ones in each round, so that a balancer moves them while messages are in flight.
//
// All ranks draw the same plan. A receiver then knows what each source sends it, in which order,
// and so which message each of its receives must get once it knows the source and tag matched.
#include "harness.h"

enum { comm_count = 3, tag_count = 3, per_rank = 24, rounds = 24, longest = 150 * kib };

typedef struct {
  int comm;
  int source;  // In MPI_COMM_WORLD.
  int destination;
  int tag;
  int length;
  uint64_t seed;
  bool taken;
  char* buffer;
} Message;

typedef struct {
  int comm;
  int source;  // In `comm`, or a wildcard.
  int tag;
  char* buffer;
  MPI_Request request;
  MPI_Status status;
} Receive;

static MPI_Comm comms[comm_count];  // The world, its copy, and the world backwards.
static Message* plan;               // Each source's messages are in sending order.
static int plan_length;
static uint64_t my_choices;

/// Translates either way between world ranks and ranks in `comm`.
static int translate(int comm, int rank) { return comm == 2 ? world_size - 1 - rank : rank; }

static void draw_plan(int round) {
  uint64_t state = round;
  const int crowded = random_below(&state, world_size);
  for (int i = 0; i < plan_length; ++i) {
    Message* message = &plan[i];
    message->comm = random_below(&state, comm_count);
    message->source = i % world_size;
    // Few peers for each source, so that there are sequences to keep in order.
    const int peers[] = {crowded, message->source + 1, message->source + world_size / 2,
                         random_below(&state, world_size)};
    message->destination = peers[random_below(&state, LENGTH(peers))] % world_size;
    message->tag = random_below(&state, tag_count);
    const int limits[] = {9, 9, 70, 70, 300, 300, 2 * kib, 20 * kib, longest};
    message->length = random_below(&state, limits[random_below(&state, LENGTH(limits))]);
    message->seed = seed_of(round, i);
    message->taken = false;
    message->buffer = NULL;
  }
}

static void start_send(Message* message, MPI_Request* request) {
  message->buffer = allocate(message->length, 1);
  fill_bytes(message->buffer, message->length, message->seed);
  (random_below(&my_choices, 5) == 0 ? MPI_Issend : MPI_Isend)(
      message->buffer, message->length, MPI_BYTE, translate(message->comm, message->destination),
      message->tag, comms[message->comm], request);
}

/// Wildcards could take the message that a later, narrower receive needs. So a rank's receives
/// widen in stages: exact, then with one of the two wildcards, then with both.
static void start_receive(Receive* receive, const Message* model, int stage, bool source_first) {
  const bool any_source = stage == 2 || (stage == 1 && source_first);
  const bool any_tag = stage == 2 || (stage == 1 && !source_first);
  receive->comm = model->comm;
  receive->source = any_source ? MPI_ANY_SOURCE : translate(model->comm, model->source);
  receive->tag = any_tag ? MPI_ANY_TAG : model->tag;
  receive->buffer = malloc(longest);
  MPI_Irecv(receive->buffer, longest, MPI_BYTE, receive->source, receive->tag, comms[model->comm],
            &receive->request);
}

/// Called in posting order: a receive gets its source's earliest message that fits and is left.
static void check_receive(const Receive* receive) {
  CHECK(receive->source == MPI_ANY_SOURCE || receive->source == receive->status.MPI_SOURCE);
  const int source = translate(receive->comm, receive->status.MPI_SOURCE);
  CHECK(source >= 0 && source < world_size);
  for (int i = source; i < plan_length; i += world_size) {
    Message* message = &plan[i];
    if (message->taken || message->destination != my_rank || message->comm != receive->comm ||
        (receive->tag != MPI_ANY_TAG && receive->tag != message->tag)) {
      continue;
    }
    message->taken = true;
    CHECK_EQ(receive->status.MPI_TAG, message->tag);
    CHECK_EQ(count_of(&receive->status, MPI_BYTE), message->length);
    CHECK_BYTES(receive->buffer, message->length, message->seed);
    return;
  }
  FAIL("a message came from rank %d that it never sent", source);
}

/// Lists the messages for this rank in a random order, and returns their number.
static int list_incoming(int* incoming) {
  shuffle(&my_choices, incoming, plan_length);
  int count = 0;
  for (int i = 0; i < plan_length; ++i) {
    if (plan[incoming[i]].destination == my_rank) incoming[count++] = incoming[i];
  }
  return count;
}

/// A quarter of the ranks are busy, and the quarter moves on every few rounds.
static void maybe_compute(int round) {
  const bool busy = my_rank * 4 / world_size == round / 3 % 4;
  if (busy && random_below(&my_choices, 8) == 0) compute_for(0.004 / world_size);
}

static void run_round(int round) {
  draw_plan(round);
  int* incoming = allocate(plan_length, sizeof(int));
  const int receive_count = list_incoming(incoming);
  Receive* receives = allocate(receive_count, sizeof(Receive));
  MPI_Request sends[per_rank];

  for (int sent = 0, posted = 0; sent < per_rank || posted < receive_count;) {
    if (random_below(&my_choices, per_rank - sent + receive_count - posted) < per_rank - sent) {
      start_send(&plan[sent * world_size + my_rank], &sends[sent]);
      ++sent;
    } else {
      start_receive(&receives[posted], &plan[incoming[posted]], 3 * posted / receive_count,
                    round % 2 == 0);
      ++posted;
    }
    maybe_compute(round);
    if (random_below(&my_choices, 10) == 0) {
      int done = 0;
      MPI_Testall(sent, sends, &done, MPI_STATUSES_IGNORE);
    }
  }

  for (int i = 0; i < receive_count; ++i) {
    NOTE("round %d, receive %d of %d", round, i, receive_count);
    MPI_Wait(&receives[i].request, &receives[i].status);
    check_receive(&receives[i]);
    free(receives[i].buffer);
  }
  MPI_Waitall(per_rank, sends, MPI_STATUSES_IGNORE);
  for (int i = my_rank; i < plan_length; i += world_size) free(plan[i].buffer);
  free(receives);
  free(incoming);
}

TEST_CASE("random traffic matches in MPI's order while the load shifts") {
  comms[0] = MPI_COMM_WORLD;
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -my_rank, &comms[2]);
  plan_length = per_rank * world_size;
  plan = allocate(plan_length, sizeof(Message));
  my_choices = my_rank;
  for (int round = 0; round < rounds; ++round) {
    run_round(round);
    MPI_Barrier(comms[round % comm_count]);  // Keeps wildcards from the next round's messages.
  }
  free(plan);
  MPI_Comm_free(&comms[1]);
  MPI_Comm_free(&comms[2]);
}

TEST_CASE("streams and collectives stay right while the load shifts and nothing synchronizes") {
  enum { steps = 240, window = 4, length = 3000 };
  static char out[window][length];
  static char in[length];
  const int to = (my_rank + (world_size + 1) / 2) % world_size;
  const int from = (my_rank + world_size / 2) % world_size;
  MPI_Request sends[window];
  for (int i = 0; i < window; ++i) sends[i] = MPI_REQUEST_NULL;
  MPI_Request reduction = MPI_REQUEST_NULL;
  int sum = 0;
  for (int step = 0; step < steps + window - 1; ++step) {
    NOTE("step %d", step);
    if (step < steps) {
      MPI_Wait(&sends[step % window], MPI_STATUS_IGNORE);
      fill_bytes(out[step % window], step * 997 % length, seed_of(my_rank, step));
      MPI_Isend(out[step % window], step * 997 % length, MPI_BYTE, to, step, MPI_COMM_WORLD,
                &sends[step % window]);
    }
    if (step % 10 == 0) {
      sum = my_rank + step;
      MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &reduction);
    }
    for (int burst = 0; burst < 4; ++burst) maybe_compute(step / 10);
    const int due = step - (window - 1);
    if (due >= 0) {
      MPI_Status status;
      MPI_Recv(in, length, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      CHECK_STATUS(status, from, due, MPI_BYTE, due * 997 % length);
      CHECK_BYTES(in, due * 997 % length, seed_of(from, due));
    }
    if (step % 10 == 2) {
      MPI_Wait(&reduction, MPI_STATUS_IGNORE);
      CHECK_EQ(sum, (long long)world_size * (world_size - 1) / 2 + (step - 2L) * world_size);
    }
  }
  MPI_Waitall(window, sends, MPI_STATUSES_IGNORE);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

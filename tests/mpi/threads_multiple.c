// Several threads of a rank inside MPI at once, where the MPI provides that.
#include <pthread.h>
#include <time.h>

#include "harness.h"

enum { thread_count = 3, longest = 70 * kib };
static int provided;

/// Runs `body(&index)` on each thread: all at once, or in turn if MPI is only serialized.
static void on_threads(void* (*body)(void*)) {
  pthread_t threads[thread_count];
  int indices[thread_count];
  for (int i = 0; i < thread_count; ++i) {
    indices[i] = i;
    if (provided < MPI_THREAD_SERIALIZED) {
      body(&indices[i]);
      continue;
    }
    CHECK_EQ(pthread_create(&threads[i], NULL, body, &indices[i]), 0);
    if (provided < MPI_THREAD_MULTIPLE) CHECK_EQ(pthread_join(threads[i], NULL), 0);
  }
  for (int i = 0; provided == MPI_THREAD_MULTIPLE && i < thread_count; ++i) {
    CHECK_EQ(pthread_join(threads[i], NULL), 0);
  }
}

static void* check_identity(void* unused) {
  int value = -1;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  CHECK_EQ(value, my_rank);
  MPI_Query_thread(&value);
  CHECK_EQ(value, provided);
  MPI_Is_thread_main(&value);
  CHECK_EQ(value != 0, provided < MPI_THREAD_SERIALIZED);
  return unused;
}

TEST_CASE("a thread has its rank's identity, but is not the main thread") {
  on_threads(check_identity);
}

static void* stream_on_own_tag(void* index) {
  const int tag = *(int*)index;
  char* out = allocate(longest, 1);
  char* in = allocate(longest, 1);
  for (int round = 0; round < 30; ++round) {
    const int length = round % 10 == 0 ? longest : round * 9;
    MPI_Request request;
    MPI_Status status;
    fill_bytes(out, length, seed_of(my_rank, round * thread_count + tag));
    MPI_Issend(out, length, MPI_BYTE, next_rank, tag, MPI_COMM_WORLD, &request);
    MPI_Recv(in, longest, MPI_BYTE, previous_rank, tag, MPI_COMM_WORLD, &status);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_STATUS(status, previous_rank, tag, MPI_BYTE, length);
    CHECK_BYTES(in, length, seed_of(previous_rank, round * thread_count + tag));
  }
  free(out);
  free(in);
  return NULL;
}

TEST_CASE("threads stream on their own tags") { on_threads(stream_on_own_tag); }

static MPI_Comm comms[thread_count];

static void* use_own_communicator(void* index) {
  const int thread = *(int*)index;
  for (int round = 0; round < 3; ++round) {
    MPI_Comm copy;
    MPI_Comm_dup(comms[thread], &copy);
    int sum = thread + round;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, copy);
    CHECK_EQ(sum, (long long)(thread + round) * world_size);
    MPI_Comm_free(&copy);
  }
  return NULL;
}

TEST_CASE("threads make communicators and run collectives side by side") {
  for (int i = 0; i < thread_count; ++i) MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
  on_threads(use_own_communicator);
  for (int i = 0; i < thread_count; ++i) MPI_Comm_free(&comms[i]);
}

enum { per_thread = 20 };
static _Atomic int times_received[thread_count * per_thread];

static void* compete_for_messages(void* index) {
  for (int i = 0; i < per_thread; ++i) {
    const int sent = *(int*)index * per_thread + i;
    int got = -1;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(&sent, 1, MPI_INT, next_rank, sent, MPI_COMM_WORLD, &request);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
    MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQ(got, status.MPI_TAG);
    ++times_received[got];
  }
  return NULL;
}

TEST_CASE("matched probes give each message to exactly one thread") {
  on_threads(compete_for_messages);
  for (int i = 0; i < LENGTH(times_received); ++i) CHECK_EQ(times_received[i], 1);
}

static void* pass_token_down(void* index) {
  const int thread = *(int*)index;
  int token = 0;
  if (thread < thread_count - 1) {
    MPI_Recv(&token, 1, MPI_INT, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
  CHECK_EQ(token++, thread_count - 1 - thread);
  if (thread > 0) MPI_Ssend(&token, 1, MPI_INT, 0, thread - 1, MPI_COMM_SELF);
  return NULL;
}

TEST_CASE("a blocking call blocks only its own thread") {
  if (provided == MPI_THREAD_MULTIPLE) on_threads(pass_token_down);
}

static MPI_Request handed_over[thread_count];
static int handed_values[thread_count];

static void* finish_request(void* index) {
  const int thread = *(int*)index;
  MPI_Send(&thread, 1, MPI_INT, next_rank, thread, MPI_COMM_WORLD);
  MPI_Wait(&handed_over[thread], MPI_STATUS_IGNORE);
  CHECK_EQ(handed_values[thread], thread);
  return NULL;
}

TEST_CASE("one thread can complete what another started") {
  for (int i = 0; i < thread_count; ++i) {
    handed_values[i] = -1;
    MPI_Irecv(&handed_values[i], 1, MPI_INT, previous_rank, i, MPI_COMM_WORLD, &handed_over[i]);
  }
  on_threads(finish_request);
}

/// Long enough that a thread just started is, as a rule, waiting in MPI.
static void let_it_wait(void) { nanosleep(&(struct timespec){.tv_nsec = 20 * 1000 * 1000}, NULL); }

static void* await_release(void* unused) {
  MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return unused;
}

static void* relay_to_next(void* unused) {
  await_release(NULL);
  for (int i = 0; i < thread_count; ++i) MPI_Send(&i, 1, MPI_INT, next_rank, 1, MPI_COMM_WORLD);
  return unused;
}

static void* release_later(void* unused) {
  let_it_wait();
  let_it_wait();
  MPI_Send(NULL, 0, MPI_BYTE, next_rank, 0, MPI_COMM_WORLD);
  return unused;
}

TEST_CASE("a thread is woken while another waits for many requests") {
  if (provided != MPI_THREAD_MULTIPLE) return;
  pthread_t relay;
  pthread_t releaser;
  int values[thread_count];
  MPI_Request requests[thread_count];
  CHECK_EQ(pthread_create(&relay, NULL, relay_to_next, NULL), 0);
  CHECK_EQ(pthread_create(&releaser, NULL, release_later, NULL), 0);
  for (int i = 0; i < thread_count; ++i) {
    MPI_Irecv(&values[i], 1, MPI_INT, previous_rank, 1, MPI_COMM_WORLD, &requests[i]);
  }
  let_it_wait();
  MPI_Waitall(thread_count, requests, MPI_STATUSES_IGNORE);
  CHECK_EQ(pthread_join(relay, NULL), 0);
  CHECK_EQ(pthread_join(releaser, NULL), 0);
  for (int i = 0; i < thread_count; ++i) CHECK_EQ(values[i], i);
}

static int release_and_join(MPI_Comm comm, int keyval, void* thread, void* extra) {
  (void)comm, (void)keyval, (void)extra;
  MPI_Send(NULL, 0, MPI_BYTE, my_rank, 0, MPI_COMM_WORLD);
  return pthread_join(*(pthread_t*)thread, NULL);
}

TEST_CASE("a callback may wait for a thread that is in MPI") {
  if (provided != MPI_THREAD_MULTIPLE) return;
  pthread_t listener;
  int keyval = MPI_KEYVAL_INVALID;
  CHECK_EQ(pthread_create(&listener, NULL, await_release, NULL), 0);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release_and_join, &keyval, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, keyval, &listener);
  let_it_wait();
  CHECK_EQ(MPI_Comm_delete_attr(MPI_COMM_SELF, keyval), MPI_SUCCESS);
  MPI_Comm_free_keyval(&keyval);
}

static void add(void* in, void* in_out, int* length, MPI_Datatype* type) {
  (void)type;
  for (int i = 0; i < *length; ++i) ((int*)in_out)[i] += ((int*)in)[i];
}

TEST_CASE("a waiting thread advances a reduction that another started") {
  if (provided != MPI_THREAD_MULTIPLE || world_size == 1) return;
  pthread_t listener;
  MPI_Op op;
  MPI_Request request;
  int sum = 1;
  MPI_Op_create(add, 1, &op);
  if (my_rank == 0) CHECK_EQ(pthread_create(&listener, NULL, await_release, NULL), 0);
  let_it_wait();
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD, &request);
  if (my_rank == 0) CHECK_EQ(pthread_join(listener, NULL), 0);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (my_rank == 1) MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  CHECK_EQ(sum, world_size);
  MPI_Op_free(&op);
}

int main(int argc, char** argv) {
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  run_cases(argc, argv);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

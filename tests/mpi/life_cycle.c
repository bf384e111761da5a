// What MPI says of itself before, during and after its life, and what MPI_Finalize must finish.
#include <unistd.h>

#include "harness.h"

static void check_state(bool initialized, bool finalized) {
  int flag = -1;
  MPI_Initialized(&flag);
  CHECK_EQ(flag != 0, initialized);
  MPI_Finalized(&flag);
  CHECK_EQ(flag != 0, finalized);

  int version = 0;
  int subversion = -1;
  MPI_Get_version(&version, &subversion);
  CHECK_EQ(version, MPI_VERSION);
  CHECK_EQ(subversion, MPI_SUBVERSION);
  static char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(library, &length);
  CHECK(length > 0 && library[0] != '\0' && library[length] == '\0');
}

TEST_CASE("MPI is initialized and not finalized, on the main thread") {
  check_state(true, false);
  int value = -1;
  MPI_Is_thread_main(&value);
  CHECK(value > 0);
  MPI_Query_thread(&value);
  CHECK(value >= MPI_THREAD_SINGLE && value <= MPI_THREAD_MULTIPLE);
}

TEST_CASE("the processor has a name") {
  char name[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_processor_name(name, &length);
  CHECK(length > 0);
  CHECK_EQ((long long)strlen(name), length);
}

TEST_CASE("MPI_Wtime counts seconds, sleep included, and never goes back") {
  CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);
  const double start = MPI_Wtime();
  usleep(20000);
  double last = MPI_Wtime();
  CHECK(last - start >= 0.019 - MPI_Wtick());
  for (int i = 0; i < 50; ++i) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double now = MPI_Wtime();
    CHECK(now >= last);
    last = now;
  }
}

TEST_CASE("memory from MPI_Alloc_mem can carry messages") {
  enum { length = 100 * kib };
  char* memory = NULL;
  MPI_Alloc_mem(length, MPI_INFO_NULL, &memory);
  fill_bytes(memory, length, my_rank);
  MPI_Sendrecv_replace(memory, length, MPI_BYTE, next_rank, 0, previous_rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  CHECK_BYTES(memory, length, previous_rank);
  MPI_Free_mem(memory);
}

/// Senders go on to MPI_Finalize with their data not yet received, and must not take it with them.
static void send_last_words(void) {
  enum { length = 200 * kib };
  static char attached[length + MPI_BSEND_OVERHEAD];
  static char data[2][length];
  if (is_sender) {
    for (int i = 0; i < 2; ++i) fill_bytes(data[i], length, seed_of(my_rank, i));
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Bsend(data[0], length, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
    MPI_Send(data[1], 100, MPI_BYTE, partner, 1, MPI_COMM_WORLD);
  } else if (is_receiver) {
    usleep(20000);
    for (int i = 0; i < 2; ++i) {
      MPI_Recv(data[i], length, MPI_BYTE, partner, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      CHECK_BYTES(data[i], i == 0 ? length : 100, seed_of(partner, i));
    }
  }
}

int main(int argc, char** argv) {
  check_state(false, false);
  MPI_Init(NULL, NULL);
  run_cases(argc, argv);
  send_last_words();
  MPI_Finalize();
  check_state(true, true);
  return EXIT_SUCCESS;
}

// Senders that outrun their receiver are held back, so unreceived messages take bounded memory.
#include <unistd.h>

#include "harness.h"

static long status_field(const char* path, const char* field) {
  FILE* file = fopen(path, "r");
  CHECK(file != NULL);
  long value = 0;
  for (char line[256]; fgets(line, sizeof line, file) != NULL;) {
    if (strncmp(line, field, strlen(field)) == 0) value = strtol(line + strlen(field), NULL, 10);
  }
  (void)fclose(file);
  CHECK(value > 0);
  return value;
}

/// Of the whole process, under its real id. /proc/self has only one rank's share.
static long status_in_kib(const char* field) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%ld/status", status_field("/proc/self/status", "Pid:"));
  return status_field(path, field);
}

/// All other ranks send rank 0 `total` messages between them, starting while it sleeps.
static void flood(int total, int ints) {
  const int each = total / (world_size - 1) + 1;
  int* message = allocate(ints, sizeof(int));
  const long before = status_in_kib("VmRSS:");
  MPI_Barrier(MPI_COMM_WORLD);

  if (my_rank == 0) {
    usleep(700000);  // Ample for senders that nothing holds back to pass the bound.
    int* received = allocate(world_size, sizeof(int));
    for (int i = 0; i < each * (world_size - 1); ++i) {
      MPI_Status status;
      MPI_Recv(message, ints, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
      CHECK_EQ(message[0], received[status.MPI_SOURCE]++);
      CHECK_EQ(message[ints - 1], message[0] ^ status.MPI_SOURCE);
    }
    free(received);
  } else {
    for (int i = 0; i < each; ++i) {
      message[0] = i;
      message[ints - 1] = i ^ my_rank;
      MPI_Send(message, ints, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
  }

  MPI_Barrier(MPI_COMM_WORLD);
  const long growth = (status_in_kib("VmHWM:") - before) / kib;
  if (growth >= 256) FAIL("memory grew by %ld MiB", growth);
  free(message);
}

TEST_CASE("2 GB of short sends to a sleeping rank arrive in order, within 256 MiB") {
  flood(2000000, 1000 / sizeof(int));
}

TEST_CASE("so do millions of sends that are little more than envelopes") { flood(3000000, 2); }

int main(int argc, char** argv) { return run_program(argc, argv); }

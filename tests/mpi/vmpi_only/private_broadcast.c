// VMPI_Private_broadcast. Without PLUGINS, the folder of two libraries, it can be linked
// statically.
#include <dlfcn.h>
#include <vmpi.h>

#include "harness.h"

static int early = -1;
static struct {
  long before;
  char bytes[100 * kib];
  long after;
} table;

TEST_CASE("it may come before other ranks have called MPI_Init") {
  if (my_rank == 0) {
    early = 7;
    VMPI_Private_broadcast(&early, sizeof early, MPI_COMM_WORLD);
  }
  while (*(volatile int*)&early != 7) continue;
}

TEST_CASE("when it returns, the members hold the bytes, and nothing else has changed") {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank % 2, 0, &half);
  table.before = table.after = my_rank;
  MPI_Barrier(MPI_COMM_WORLD);
  if (my_rank == 0) {
    fill_bytes(table.bytes, sizeof table.bytes, 1);
    VMPI_Private_broadcast(table.bytes, sizeof table.bytes, half);
    for (int rank = world_size - 1; rank > 0; --rank) signal_rank(rank);
  } else {
    await_signal(0);
  }
  if (my_rank % 2 == 0) CHECK_BYTES(table.bytes, sizeof table.bytes, 1);
  if (my_rank % 2 == 1) CHECK(table.bytes[0] == 0 && table.bytes[sizeof table.bytes - 1] == 0);
  CHECK(table.before == my_rank && table.after == my_rank);
  MPI_Comm_free(&half);
}

TEST_CASE("memory that is not a module's writable data is refused") {
  static const int constant = 1;
  static const int* const relocated = &constant;
  int automatic = 0;
  int* heap = allocate(1, sizeof(int));
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const void* strays[] = {&constant, &relocated, &automatic, heap, NULL};
  for (int i = 0; i < LENGTH(strays); ++i) {
    CHECK_CLASS(VMPI_Private_broadcast(strays[i], sizeof(int), MPI_COMM_WORLD), MPI_ERR_BUFFER);
  }
  CHECK_CLASS(VMPI_Private_broadcast(&table, 100 * mib, MPI_COMM_WORLD), MPI_ERR_BUFFER);
  CHECK_CLASS(VMPI_Private_broadcast(&table, -1, MPI_COMM_WORLD), MPI_ERR_COUNT);
  free(heap);
}

#ifdef PLUGINS
TEST_CASE("libraries may be loaded in any order, and one that is gone is named") {
  const char* paths[2] = {PLUGINS "/libfirst.so", PLUGINS "/libsecond.so"};
  void* libraries[2];
  long* settings[2];
  for (int turn = 0; turn < 2; ++turn) {
    const int which = (turn + my_rank) % 2;
    libraries[which] = dlopen(paths[which], RTLD_NOW);
    CHECK(libraries[which] != NULL);
    settings[which] = dlsym(libraries[which], "plugin_setting");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (my_rank < 2) {
    *settings[my_rank] = 10 + my_rank;
    CHECK_EQ(VMPI_Private_broadcast(settings[my_rank], sizeof(long), MPI_COMM_WORLD), MPI_SUCCESS);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(*settings[0] == 10 && *settings[1] == 11);

  if (my_rank == 2) dlclose(libraries[0]);
  MPI_Barrier(MPI_COMM_WORLD);
  if (my_rank == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int error = VMPI_Private_broadcast(settings[0], sizeof(long), MPI_COMM_WORLD);
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(error, text, &length);
    CHECK_CLASS(error, MPI_ERR_OTHER);
    CHECK(strstr(text, "rank 2 has not loaded") != NULL && strstr(text, "libfirst.so") != NULL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK_EQ(*settings[1], 11);
}
#endif

int main(int argc, char** argv) { return run_program(argc, argv); }

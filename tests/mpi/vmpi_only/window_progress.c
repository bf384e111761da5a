// What vmpi promises of one-sided calls beyond the standard.
#include <sys/mman.h>

#include "windows.h"

TEST_CASE("a whole epoch ends while its target computes without calling MPI") {
  enum { length = 20000 };
  static long values[length];
  Window window = open_window(created, sizeof values + sizeof(long));
  const volatile long* released = (long*)window.memory + length;
  if (my_rank == world_size - 1) {
    while (*released == 0) continue;
  } else if (my_rank == 0) {
    const int target = world_size - 1;
    const long one = 1;
    values[length - 1] = 5;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window.win);
    MPI_Put(values, length, MPI_LONG, target, 0, length, MPI_LONG, window.win);
    MPI_Win_unlock(target, window.win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window.win);
    CHECK_EQ(fetch_now(MPI_SUM, 1, target, sizeof values - sizeof(long), window.win), 5);
    MPI_Put(&one, 1, MPI_LONG, target, sizeof values, 1, MPI_LONG, window.win);
    MPI_Win_unlock(target, window.win);
  }
  close_window(&window);
}

TEST_CASE("an atomic read writes nothing, so it works on read-only memory") {
  enum { page = 4096 };
  long* memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  for (int i = 0; i < 3; ++i) memory[i] = my_rank + i;
  CHECK_EQ(mprotect(memory, page, PROT_READ), 0);
  MPI_Datatype ends = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_LONG, &ends);
  MPI_Type_commit(&ends);

  MPI_Win win = MPI_WIN_NULL;
  long got[4] = {0};
  MPI_Win_create(memory, page, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_lock_all(0, win);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, got, 2, MPI_LONG, next_rank, 0, 2, MPI_LONG,
                     MPI_NO_OP, win);
  MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, got + 2, 2, MPI_LONG, next_rank, 0, 1, ends,
                     MPI_NO_OP, win);
  CHECK_EQ(fetch_now(MPI_NO_OP, 0, next_rank, 1, win), next_rank + 1);
  CHECK(got[1] == next_rank + 1 && got[3] == next_rank + 2);
  close_longs(&win);
  MPI_Type_free(&ends);
  munmap(memory, page);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

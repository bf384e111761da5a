// Mistakes with windows are refused with the right class, and touch no memory.
#include "windows.h"

enum { length = 40000 };

static const char ones[length + 1] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

static Window open_lenient(Flavor flavor) {
  Window window = open_window(flavor, length);
  MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
  return window;
}

static void close_untouched(Window* window) {
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < length; ++i) CHECK_EQ(((char*)window->memory)[i], 0);
  close_window(window);
}

static int put(const Window* window, MPI_Aint at, int count, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  return MPI_Put(ones, count * size, MPI_BYTE, next_rank, window->bases[next_rank] + at, count,
                 type, window->win);
}

TEST_CASE("an access that leaves the window is refused whole") {
  MPI_Datatype forwards = MPI_DATATYPE_NULL;
  MPI_Datatype backwards = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(2, 1, length, MPI_BYTE, &forwards);
  MPI_Type_create_hvector(2, 1, -1, MPI_BYTE, &backwards);
  MPI_Type_commit(&forwards);
  MPI_Type_commit(&backwards);
  const struct {
    MPI_Aint at;
    int count;
    MPI_Datatype type;
  } strays[] = {{length, 1, MPI_BYTE}, {length - 7, 1, MPI_LONG}, {0, length + 1, MPI_BYTE},
                {0, 1, forwards},      {0, 1, backwards},         {INT64_MAX / 2, 1, MPI_BYTE}};
  for (Flavor flavor = created; flavor <= dynamic; ++flavor) {
    Window window = open_lenient(flavor);
    MPI_Win_lock_all(0, window.win);
    for (int i = 0; i < LENGTH(strays); ++i) {
      NOTE("flavour %d, access %d", flavor, i);
      int error = put(&window, strays[i].at, strays[i].count, strays[i].type);
      // Only the target's process knows what is attached.
      if (flavor == dynamic && error == MPI_SUCCESS) error = MPI_Win_flush(next_rank, window.win);
      CHECK_CLASS(error, MPI_ERR_RMA_RANGE);
      CHECK_EQ(MPI_Win_flush(next_rank, window.win), MPI_SUCCESS);
    }
    long result = 7;
    MPI_Request request = MPI_REQUEST_NULL;
    int error = MPI_Rget(&result, 1, MPI_LONG, next_rank, window.bases[next_rank] + length, 1,
                         MPI_LONG, window.win, &request);
    if (flavor == dynamic && error == MPI_SUCCESS) error = MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(class_of(error) == MPI_ERR_RMA_RANGE && result == 7);
    MPI_Win_unlock_all(window.win);
    close_untouched(&window);
  }
  MPI_Type_free(&forwards);
  MPI_Type_free(&backwards);
}

TEST_CASE("a datatype may skip memory that is not attached, but not touch it") {
  int cells[5] = {0};
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win_attach(win, &cells[0], sizeof(int));
  MPI_Win_attach(win, &cells[3], sizeof(int));
  MPI_Win_attach(win, &cells[4], sizeof(int));
  CHECK_CLASS(MPI_Win_attach(win, &cells[2], 2 * sizeof(int)), MPI_ERR_RMA_ATTACH);
  CHECK_CLASS(MPI_Win_detach(win, &cells[1]), MPI_ERR_BASE);
  MPI_Aint at = (MPI_Aint)cells;
  MPI_Sendrecv_replace(&at, 1, MPI_AINT, previous_rank, 0, next_rank, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  for (int middle = 3; middle >= 2; --middle) {
    const int values[3] = {middle, middle, middle};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_indexed_block(3, 1, (int[]){0, middle, 4}, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Win_fence(0, win);
    const int at_once = MPI_Put(values, 3, MPI_INT, next_rank, at, 1, type, win);
    const int later = MPI_Win_fence(0, win);
    CHECK_CLASS(at_once + later, middle == 3 ? MPI_SUCCESS : MPI_ERR_RMA_RANGE);
    CHECK(memcmp(cells, (int[]){3, 0, 0, 3, 3}, sizeof cells) == 0);
    MPI_Type_free(&type);
  }
  MPI_Win_free(&win);
}

#define OUT_OF_ORDER(call) CHECK_CLASS(call, MPI_ERR_RMA_SYNC)

TEST_CASE("calls outside their epochs are refused") {
  Window window = open_lenient(allocated);
  MPI_Win win = window.win;
  int flag = 0;
  OUT_OF_ORDER(put(&window, 0, 1, MPI_BYTE));
  OUT_OF_ORDER(MPI_Win_unlock(next_rank, win));
  OUT_OF_ORDER(MPI_Win_unlock_all(win));
  OUT_OF_ORDER(MPI_Win_flush(next_rank, win));
  OUT_OF_ORDER(MPI_Win_flush_local_all(win));
  OUT_OF_ORDER(MPI_Win_complete(win));
  OUT_OF_ORDER(MPI_Win_wait(win));
  OUT_OF_ORDER(MPI_Win_test(win, &flag));

  MPI_Win_lock(MPI_LOCK_SHARED, my_rank, 0, win);
  OUT_OF_ORDER(put(&window, 0, 1, MPI_BYTE));
  OUT_OF_ORDER(MPI_Win_lock(MPI_LOCK_SHARED, my_rank, 0, win));
  OUT_OF_ORDER(MPI_Win_lock_all(0, win));
  OUT_OF_ORDER(MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
  OUT_OF_ORDER(MPI_Win_fence(0, win));
  OUT_OF_ORDER(MPI_Win_free(&win));
  MPI_Win_unlock(my_rank, win);

  MPI_Win_fence(0, win);
  MPI_Win_lock_all(0, win);
  MPI_Win_unlock_all(win);
  OUT_OF_ORDER(put(&window, 0, 1, MPI_BYTE));

  MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
  MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
  OUT_OF_ORDER(put(&window, 0, 1, MPI_BYTE));
  OUT_OF_ORDER(MPI_Win_post(MPI_GROUP_EMPTY, 0, win));
  OUT_OF_ORDER(MPI_Win_lock(MPI_LOCK_SHARED, my_rank, 0, win));
  MPI_Win_complete(win);
  MPI_Win_wait(win);

  MPI_Win_fence(0, win);
  MPI_Get(&flag, 1, MPI_INT, next_rank, 0, 1, MPI_INT, win);
  OUT_OF_ORDER(MPI_Win_lock_all(0, win));
  OUT_OF_ORDER(MPI_Win_free(&win));
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  OUT_OF_ORDER(put(&window, 0, 1, MPI_BYTE));
  close_untouched(&window);
}

static void never_called(void* in, void* inout, int* count, MPI_Datatype* type) {
  FAIL("the operator got %p, %p, %d and %p", in, inout, *count, (void*)*type);
}

TEST_CASE("bad arguments are refused") {
  Window window = open_lenient(allocated);
  MPI_Win win = window.win;
  MPI_Op own = MPI_OP_NULL;
  MPI_Op_create(never_called, 1, &own);
  double result = 0;
  CHECK_CLASS(MPI_Win_lock(0, next_rank, 0, win), MPI_ERR_LOCKTYPE);
  CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, world_size, 0, win), MPI_ERR_RANK);
  CHECK_CLASS(MPI_Win_fence(MPI_MODE_NOCHECK, win), MPI_ERR_ASSERT);
  CHECK_CLASS(MPI_Win_attach(win, &result, 8), MPI_ERR_RMA_FLAVOR);
  MPI_Win_lock_all(0, win);
  CHECK_CLASS(put(&window, -1, 1, MPI_BYTE), MPI_ERR_DISP);
  CHECK_CLASS(MPI_Put(ones, 2, MPI_INT, next_rank, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE);
  CHECK_CLASS(MPI_Put(ones, 1, MPI_INT, next_rank, 0, -1, MPI_INT, win), MPI_ERR_COUNT);
  MPI_Op bad_ops[] = {own, MPI_NO_OP, MPI_OP_NULL, MPI_MAXLOC};
  for (int i = 0; i < LENGTH(bad_ops); ++i) {
    CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_INT, next_rank, 0, 1, MPI_INT, bad_ops[i], win),
                MPI_ERR_OP);
  }
  CHECK_CLASS(MPI_Accumulate(ones, 1, MPI_INT, next_rank, 0, 1, MPI_FLOAT, MPI_SUM, win),
              MPI_ERR_TYPE);
  CHECK_CLASS(MPI_Compare_and_swap(ones, &result, &result, MPI_DOUBLE, next_rank, 0, win),
              MPI_ERR_TYPE);
  MPI_Win_unlock_all(win);
  MPI_Op_free(&own);
  close_untouched(&window);

  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  void* memory = NULL;
  CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_WIN);
  CHECK_CLASS(MPI_Win_create(&result, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_SIZE);
  CHECK_CLASS(MPI_Win_create(&result, 8, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &win), MPI_ERR_DISP);
  CHECK_CLASS(MPI_Win_allocate(INT64_MAX, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win),
              MPI_ERR_NO_MEM);
  const int error =
      class_of(MPI_Win_allocate_shared(INT64_MAX, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win));
  CHECK(error == MPI_ERR_NO_MEM || error == MPI_ERR_RMA_SHARED);
}

TEST_CASE("the null window has a name, and empty memory that adjoins none has no address") {
  char name[MPI_MAX_OBJECT_NAME];
  int unit = 0;
  CHECK_EQ(MPI_Win_get_name(MPI_WIN_NULL, name, &unit), MPI_SUCCESS);
  CHECK(strcmp(name, "MPI_WIN_NULL") == 0);

  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "alloc_shared_noncontig", "true");
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "4096");
  MPI_Win win = MPI_WIN_NULL;
  void* memory = NULL;
  MPI_Aint size = -1;
  MPI_Win_allocate_shared(0, 1, info, MPI_COMM_SELF, &memory, &win);
  MPI_Win_shared_query(win, 0, &size, &unit, &memory);
  CHECK(size == 0 && memory == NULL);
  MPI_Win_free(&win);
  MPI_Win_allocate(8, 1, info, MPI_COMM_WORLD, &memory, &win);
  CHECK_EQ((uintptr_t)memory % 4096, 0);
  MPI_Win_free(&win);
  MPI_Info_free(&info);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

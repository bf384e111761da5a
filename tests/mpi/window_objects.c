// What can be asked of a window, and kept with it.
#include "windows.h"

static void* attribute(MPI_Win win, int keyval) {
  void* value = NULL;
  int found = 0;
  MPI_Win_get_attr(win, keyval, &value, &found);
  CHECK(found);
  return value;
}

TEST_CASE("a window knows its memory, flavour and model") {
  const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_DYNAMIC,
                         MPI_WIN_FLAVOR_SHARED};
  for (Flavor flavor = 0; flavor < flavor_count; ++flavor) {
    NOTE("flavour %d", flavor);
    Window window = open_window(flavor, 64 + 8 * my_rank);
    CHECK(attribute(window.win, MPI_WIN_BASE) == (flavor == dynamic ? MPI_BOTTOM : window.memory));
    CHECK_EQ(*(MPI_Aint*)attribute(window.win, MPI_WIN_SIZE),
             flavor == dynamic ? 0 : 64 + 8 * my_rank);
    CHECK_EQ(*(int*)attribute(window.win, MPI_WIN_DISP_UNIT), 1);
    CHECK_EQ(*(int*)attribute(window.win, MPI_WIN_CREATE_FLAVOR), flavors[flavor]);
    CHECK_EQ(*(int*)attribute(window.win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    close_window(&window);
  }
}

TEST_CASE("displacements count in the target's unit, and a window outlives its communicator") {
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -my_rank, &reversed);
  _Alignas(16) int cells[8] = {0};
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create(cells, sizeof cells, sizeof(int) * (1 + my_rank % 3), MPI_INFO_NULL, reversed,
                 &win);
  MPI_Comm_free(&reversed);

  MPI_Group group = MPI_GROUP_NULL;
  int rank = -1;
  MPI_Win_get_group(win, &group);
  MPI_Group_rank(group, &rank);
  MPI_Group_free(&group);
  CHECK_EQ(rank, partner);

  const int value = 1 + my_rank;
  MPI_Win_fence(0, win);
  MPI_Put(&value, 1, MPI_INT, my_rank, 2, 1, MPI_INT, win);
  MPI_Win_fence(0, win);
  CHECK_EQ(cells[2 * (1 + my_rank % 3)], 1 + partner);
  MPI_Win_free(&win);
}

TEST_CASE("a shared window is one block, which each rank can load and store") {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(node, &rank);
  MPI_Comm_size(node, &size);
  int* own = NULL;
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_allocate_shared(rank * sizeof(int), sizeof(int), MPI_INFO_NULL, node, &own, &win);
  MPI_Win_fence(0, win);
  for (int i = 0; i < rank; ++i) own[i] = rank;
  MPI_Win_fence(0, win);

  int* next = NULL;
  MPI_Aint bytes = -1;
  int unit = 0;
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &next);
  CHECK_EQ(bytes, size > 1 ? sizeof(int) : 0);
  for (int other = 1; other < size; next += other++) {
    int* theirs = NULL;
    MPI_Win_shared_query(win, other, &bytes, &unit, &theirs);
    CHECK(theirs == next && bytes == other * unit && unit == sizeof(int));
    CHECK_EQ(theirs[other - 1], other);
  }
  MPI_Win_free(&win);
  MPI_Comm_free(&node);
}

TEST_CASE("memory may come and go in a dynamic window during an epoch") {
  MPI_Win win = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_lock_all(0, win);
  int* cells[3];
  for (int i = 0; i < LENGTH(cells); ++i) {
    cells[i] = allocate(1, sizeof(int));
    MPI_Win_attach(win, cells[i], sizeof(int));
    if (i > 0) MPI_Win_detach(win, cells[i - 1]);
    MPI_Aint address = 0;
    MPI_Get_address(cells[i], &address);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, previous_rank, 0, next_rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Put(&my_rank, 1, MPI_INT, next_rank, address, 1, MPI_INT, win);
    MPI_Win_flush(next_rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    CHECK_EQ(*cells[i], previous_rank);
  }
  MPI_Win_unlock_all(win);
  MPI_Win_detach(win, cells[LENGTH(cells) - 1]);
  MPI_Win_free(&win);
  for (int i = 0; i < LENGTH(cells); ++i) free(cells[i]);
}

static int count_deletion(MPI_Win win, int keyval, void* value, void* deletions) {
  (void)keyval;
  CHECK(win != MPI_WIN_NULL && value == &my_rank);
  ++*(int*)deletions;
  return MPI_SUCCESS;
}

TEST_CASE("a window keeps a name, hints and attributes") {
  Window window = open_window(allocated, 8);
  char text[MPI_MAX_OBJECT_NAME];
  int length = -1;
  MPI_Win_set_name(window.win, "halo");
  MPI_Win_get_name(window.win, text, &length);
  CHECK(length == 4 && strcmp(text, "halo") == 0);

  MPI_Info info = MPI_INFO_NULL;
  int found = 0;
  MPI_Info_create(&info);
  MPI_Info_set(info, "accumulate_ordering", "none");
  MPI_Win_set_info(window.win, info);
  MPI_Info_free(&info);
  MPI_Win_get_info(window.win, &info);
  length = sizeof text;
  MPI_Info_get_string(info, "accumulate_ordering", &length, text, &found);
  MPI_Info_free(&info);
  // Open MPI takes this hint only when a window is made.
  CHECK(library_is("Open MPI") || (found && strcmp(text, "none") == 0));

  int deletions = 0;
  int keyval = MPI_KEYVAL_INVALID;
  MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &keyval, &deletions);
  MPI_Win_set_attr(window.win, keyval, &my_rank);
  CHECK(attribute(window.win, keyval) == &my_rank);
  MPI_Win_delete_attr(window.win, keyval);
  CHECK_EQ(deletions, 1);
  MPI_Win_set_attr(window.win, keyval, &my_rank);
  MPI_Win_free_keyval(&keyval);
  close_window(&window);
  CHECK_EQ(deletions, 2);
}

static MPI_Win failed_window;
static int failed_class;

static void note_error(MPI_Win* win, int* code, ...) {
  failed_window = *win;
  failed_class = class_of(*code);
}

TEST_CASE("a window's errors go to its own handler, which is fatal at first") {
  Window window = open_window(allocated, 8);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Win_get_errhandler(window.win, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Win_create_errhandler(note_error, &handler);
  MPI_Win_set_errhandler(window.win, handler);
  MPI_Errhandler_free(&handler);

  CHECK_EQ(MPI_Win_call_errhandler(window.win, MPI_ERR_OTHER), MPI_SUCCESS);
  CHECK(failed_window == window.win && failed_class == MPI_ERR_OTHER);
  MPI_Win_fence(0, window.win);
  CHECK_CLASS(MPI_Put(&my_rank, 1, MPI_INT, world_size, 0, 1, MPI_INT, window.win), MPI_ERR_RANK);
  CHECK_EQ(failed_class, MPI_ERR_RANK);
  MPI_Win_fence(0, window.win);
  close_window(&window);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

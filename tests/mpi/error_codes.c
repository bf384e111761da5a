// Error classes, codes and strings, and handlers that the program defines and calls.
#include "harness.h"

static int handled_code;
static MPI_Comm handled_comm;

static void remember(MPI_Comm* comm, int* code, ...) {
  handled_comm = *comm;
  handled_code = *code;
}

TEST_CASE("each predefined class is its own class and has a text") {
  const int classes[] = {MPI_SUCCESS, MPI_ERR_BUFFER, MPI_ERR_TRUNCATE, MPI_ERR_KEYVAL,
                         MPI_ERR_WIN};
  for (int i = 0; i < LENGTH(classes); ++i) {
    char text[MPI_MAX_ERROR_STRING];
    int length = 0;
    CHECK_EQ(class_of(classes[i]), classes[i]);
    MPI_Error_string(classes[i], text, &length);
    CHECK(length > 0 && length == (int)strlen(text));
  }
}

TEST_CASE("a program adds classes, codes and strings") {
  int new_class = 0;
  int new_code = 0;
  MPI_Add_error_class(&new_class);
  MPI_Add_error_code(new_class, &new_code);
  CHECK(new_class > MPI_ERR_LASTCODE && new_code != new_class);
  CHECK_EQ(class_of(new_code), new_class);

  char text[MPI_MAX_ERROR_STRING];
  int length = -1;
  MPI_Add_error_string(new_code, "first");
  MPI_Add_error_string(new_code, "out of tea");
  MPI_Error_string(new_code, text, &length);
  CHECK(strcmp(text, "out of tea") == 0 && length == 10);

  int* last = NULL;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
  CHECK(found && *last >= new_class);
}

TEST_CASE("a handler outlives its handle, is inherited, and can be called") {
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm child = MPI_COMM_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  MPI_Comm_create_errhandler(remember, &handler);
  MPI_Comm_set_errhandler(parent, handler);
  MPI_Errhandler_free(&handler);
  CHECK(handler == MPI_ERRHANDLER_NULL);
  MPI_Comm_dup(parent, &child);
  MPI_Comm_free(&parent);

  CHECK_EQ(MPI_Comm_call_errhandler(child, MPI_ERR_OTHER), MPI_SUCCESS);
  CHECK(handled_comm == child && handled_code == MPI_ERR_OTHER);
  MPI_Send(NULL, 0, MPI_INT, world_size, 0, child);
  CHECK_EQ(class_of(handled_code), MPI_ERR_RANK);
  MPI_Comm_free(&child);
}

TEST_CASE("a library can save, replace and restore a handler") {
  MPI_Errhandler mine = MPI_ERRHANDLER_NULL;
  MPI_Errhandler original = MPI_ERRHANDLER_NULL;
  MPI_Errhandler saved = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &original);
  CHECK(original == MPI_ERRORS_ARE_FATAL);
  MPI_Comm_create_errhandler(remember, &mine);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, mine);
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &saved);
  CHECK(saved == mine);
  MPI_Errhandler_free(&mine);

  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, saved);
  MPI_Errhandler_free(&saved);
  MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_TAG);
  CHECK_EQ(handled_code, MPI_ERR_TAG);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, original);
  MPI_Errhandler_free(&original);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

// Attributes cached on communicators and datatypes, and their callbacks.
#include "harness.h"

static int values[3];
static int deletions;
static void* last_deleted;

static int copy_next(MPI_Comm comm, int key, void* extra, void* value, void* copy, int* flag) {
  int size = 0;
  MPI_Comm_size(comm, &size);  // Callbacks may call MPI.
  CHECK(size == world_size && key != MPI_KEYVAL_INVALID && extra == &deletions);
  *(void**)copy = (int*)value + 1;
  *flag = 1;
  return MPI_SUCCESS;
}

static int count_deletion(MPI_Comm comm, int key, void* value, void* extra) {
  CHECK(comm != MPI_COMM_NULL && key != MPI_KEYVAL_INVALID);
  ++*(int*)extra;
  last_deleted = value;
  return MPI_SUCCESS;
}

static int new_key(MPI_Comm_copy_attr_function* copy) {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(copy, count_deletion, &key, &deletions);
  deletions = 0;
  return key;
}

static void* attribute(MPI_Comm comm, int key) {
  void* value = NULL;
  int found = -1;
  MPI_Comm_get_attr(comm, key, &value, &found);
  return found ? value : NULL;
}

static MPI_Comm duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &copy);
  return copy;
}

TEST_CASE("replacing, deleting and freeing each call the delete function once") {
  MPI_Comm comm = duplicate(MPI_COMM_WORLD);
  int key = new_key(MPI_COMM_NULL_COPY_FN);
  CHECK(attribute(comm, key) == NULL);
  MPI_Comm_set_attr(comm, key, &values[0]);
  MPI_Comm_set_attr(comm, key, &values[1]);
  CHECK(deletions == 1 && last_deleted == &values[0] && attribute(comm, key) == &values[1]);
  MPI_Comm_delete_attr(comm, key);
  CHECK(deletions == 2 && last_deleted == &values[1] && attribute(comm, key) == NULL);
  MPI_Comm_set_attr(comm, key, &values[2]);
  MPI_Comm_free_keyval(&key);  // The key lives on while an attribute has it.
  CHECK_EQ(key, MPI_KEYVAL_INVALID);
  MPI_Comm_free(&comm);
  CHECK(deletions == 3 && last_deleted == &values[2]);
}

TEST_CASE("duplicates get what the copy functions give, and a split gets nothing") {
  MPI_Comm comm = duplicate(MPI_COMM_WORLD);
  int keys[] = {new_key(MPI_COMM_NULL_COPY_FN), new_key(MPI_COMM_DUP_FN), new_key(copy_next)};
  for (int i = 0; i < LENGTH(keys); ++i) MPI_Comm_set_attr(comm, keys[i], &values[0]);
  MPI_Comm copies[] = {duplicate(comm), MPI_COMM_NULL};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup(comm, &copies[1], &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < LENGTH(copies); ++i) {
    CHECK(attribute(copies[i], keys[0]) == NULL);
    CHECK(attribute(copies[i], keys[1]) == &values[0]);
    CHECK(attribute(copies[i], keys[2]) == &values[1]);
    MPI_Comm_free(&copies[i]);
  }
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(comm, 0, 0, &part);
  CHECK(attribute(part, keys[1]) == NULL);
  MPI_Comm_free(&part);
  MPI_Comm_free(&comm);
  CHECK_EQ(deletions, 7);
  for (int i = 0; i < LENGTH(keys); ++i) MPI_Comm_free_keyval(&keys[i]);
}

static int free_inner(MPI_Comm comm, int key, void* inner, void* extra) {
  (void)comm;
  (void)extra;
  MPI_Barrier(*(MPI_Comm*)inner);
  MPI_Comm_free(inner);
  return MPI_Comm_free_keyval(&key);
}

TEST_CASE("a delete function may wait, and free a communicator and its own key") {
  MPI_Comm outer = duplicate(MPI_COMM_WORLD);
  MPI_Comm inner = duplicate(outer);
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_inner, &key, NULL);
  MPI_Comm_set_attr(outer, key, &inner);
  MPI_Comm_free(&outer);
  CHECK(outer == MPI_COMM_NULL && inner == MPI_COMM_NULL);
}

static int refuse_copy(MPI_Comm comm, int key, void* extra, void* value, void* copy, int* flag) {
  copy_next(comm, key, extra, value, copy, flag);
  return MPI_ERR_OTHER;
}

TEST_CASE("a copy function that fails makes the duplication fail") {
  MPI_Comm comm = duplicate(MPI_COMM_WORLD);
  MPI_Comm copy = MPI_COMM_NULL;
  int key = new_key(refuse_copy);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_set_attr(comm, key, &values[0]);
  CHECK(MPI_Comm_dup(comm, &copy) != MPI_SUCCESS);
  MPI_Comm_free(&comm);
  MPI_Comm_free_keyval(&key);
}

TEST_CASE("the world has the predefined attributes") {
  CHECK(*(int*)attribute(MPI_COMM_WORLD, MPI_TAG_UB) >= 32767);
  CHECK(*(int*)attribute(MPI_COMM_WORLD, MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
  CHECK(attribute(MPI_COMM_WORLD, MPI_IO) != NULL);
  CHECK(attribute(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL) != NULL);
}

static int count_type_deletion(MPI_Datatype type, int key, void* value, void* extra) {
  CHECK(type != MPI_DATATYPE_NULL);
  return count_deletion(MPI_COMM_SELF, key, value, extra);
}

TEST_CASE("datatypes cache attributes too, predefined ones included") {
  int key = MPI_KEYVAL_INVALID;
  deletions = 0;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_type_deletion, &key, &deletions);
  MPI_Type_set_attr(MPI_INT, key, &values[1]);
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &copy);
  MPI_Type_delete_attr(MPI_INT, key);
  void* value = NULL;
  int found = -1;
  MPI_Type_get_attr(MPI_INT, key, &value, &found);
  CHECK(!found);
  MPI_Type_get_attr(copy, key, &value, &found);
  CHECK(found && value == &values[1]);
  MPI_Type_free(&copy);
  CHECK_EQ(deletions, 2);
  MPI_Type_free_keyval(&key);
}

static int at_finalize(MPI_Comm comm, int key, void* value, void* extra) {
  int finalized = -1;
  MPI_Finalized(&finalized);
  CHECK(!finalized && value == &values[LENGTH(values) - 1 - deletions]);
  MPI_Barrier(MPI_COMM_WORLD);
  return count_deletion(comm, key, value, extra);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  run_cases(argc, argv);

  current_title = "MPI_Finalize first deletes the attributes of MPI_COMM_SELF, last set first";
  deletions = 0;
  for (int i = 0; i < LENGTH(values); ++i) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, &deletions);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &values[i]);
    MPI_Comm_free_keyval(&key);
  }
  MPI_Finalize();
  CHECK_EQ(deletions, LENGTH(values));
  return EXIT_SUCCESS;
}

// Mistakes with groups, attributes, info objects, topologies and error codes: each has its class,
// and a message that names the value.
#include <limits.h>

#include "harness.h"

static void check_error_at(int line, int code, int expected_class, const char* expected_text) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  check_equal_at(__FILE__, line, "the class", class_of(code), expected_class);
  MPI_Error_string(code, text, &length);
  if (strstr(text, expected_text) == NULL) fail_at(__FILE__, line, "the message is '%s'", text);
}
#define CHECK_ERROR(call, expected_class, text) check_error_at(__LINE__, call, expected_class, text)

TEST_CASE("groups") {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group result = MPI_GROUP_NULL;
  const int ranks[] = {0, 0, 9999};
  int value = 0;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  CHECK_ERROR(MPI_Group_incl(world, 2, ranks, &result), MPI_ERR_RANK, "rank 0 is named twice");
  CHECK_ERROR(MPI_Group_excl(world, -3, ranks, &result), MPI_ERR_ARG, "length -3 of ranks");
  CHECK_ERROR(MPI_Group_translate_ranks(world, 1, &ranks[2], world, &value), MPI_ERR_RANK, "9999");
  result = world;
  MPI_Group_free(&world);
  CHECK_ERROR(MPI_Group_size(result, &value), MPI_ERR_GROUP, "has been freed");
}

static int refuse_once(MPI_Comm comm, int key, void* value, void* refusals) {
  CHECK(comm != MPI_COMM_NULL && key != MPI_KEYVAL_INVALID && value == NULL);
  return (*(int*)refusals)++ == 0 ? -1 : MPI_SUCCESS;
}

TEST_CASE("attributes") {
  int key = MPI_KEYVAL_INVALID;
  int refusals = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Keyval_create(MPI_NULL_COPY_FN, refuse_once, &key, &refusals);
  CHECK_ERROR(MPI_Attr_put(comm, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL, "501 is predefined");
  CHECK_ERROR(MPI_Attr_delete(comm, 77), MPI_ERR_KEYVAL, "77 does not exist");
  CHECK_ERROR(MPI_Type_set_attr(MPI_INT, key, NULL), MPI_ERR_KEYVAL, "another kind of object");
  MPI_Attr_put(comm, key, NULL);
  CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_OTHER, "returned -1");
  CHECK(MPI_Comm_free(&comm) == MPI_SUCCESS && refusals == 2);
  MPI_Keyval_free(&key);
}

TEST_CASE("info objects") {
  MPI_Info info = MPI_INFO_NULL;
  char key[MPI_MAX_INFO_KEY + 1] = {0};
  memset(key, 'k', MPI_MAX_INFO_KEY);
  CHECK_ERROR(MPI_Info_set(info, "a", "b"), MPI_ERR_INFO, "MPI_INFO_NULL");
  CHECK_ERROR(MPI_Info_set(MPI_INFO_ENV, "a", "b"), MPI_ERR_INFO, "cannot be changed");
  MPI_Info_dup(MPI_INFO_ENV, &info);
  CHECK_ERROR(MPI_Info_set(info, key, "b"), MPI_ERR_INFO_KEY, "256 characters");
  CHECK_ERROR(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY, "'absent'");
  CHECK_ERROR(MPI_Info_get_nthkey(info, 50, key), MPI_ERR_ARG, "no key 50");
  MPI_Info_free(&info);
}

TEST_CASE("topologies") {
  const int too_many = world_size + 1;
  const int zero = 0;
  int value = 0;
  MPI_Comm line = MPI_COMM_WORLD;
  CHECK_ERROR(MPI_Cartdim_get(MPI_COMM_WORLD, &value), MPI_ERR_TOPOLOGY, "no Cartesian topology");
  CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 1, &too_many, &zero, 0, &line), MPI_ERR_ARG,
              "makes the grid larger");
  CHECK(line == MPI_COMM_NULL);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &world_size, &zero, 0, &line);
  CHECK_ERROR(MPI_Cart_shift(line, 4, 1, &value, &value), MPI_ERR_ARG, "direction is 4");
  CHECK_ERROR(MPI_Cart_coords(line, -7, 1, &value), MPI_ERR_RANK, "no rank -7");
  MPI_Comm_free(&line);
  CHECK_ERROR(MPI_Neighbor_alltoall(&zero, 1, MPI_INT, &value, 1, MPI_INT, MPI_COMM_WORLD),
              MPI_ERR_TOPOLOGY, "no topology");
  CHECK_ERROR(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &zero, (int[]){-2}, &zero, &zero,
                                    MPI_INFO_NULL, 0, &line),
              MPI_ERR_ARG, "negative degree -2");
  CHECK_ERROR(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &zero, (int[]){1}, (int[]){9999}, &zero,
                                    MPI_INFO_NULL, 0, &line),
              MPI_ERR_RANK, "9999");
}

TEST_CASE("a reduction does not make up the rest of a short operand") {
  const int operands[2] = {1, 2};
  int sums[2];
  const int code =
      MPI_Reduce(operands, sums, my_rank == 0 ? 2 : 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (my_rank == 0) CHECK_ERROR(code, MPI_ERR_COUNT, "only 4 bytes came from rank");
}

TEST_CASE("error codes are removed in the reverse of the order in which they were added") {
  int new_class = 0;
  int code = 0;
  MPI_Add_error_class(&new_class);
  MPI_Add_error_code(new_class, &code);
  MPI_Add_error_string(code, "text");
  CHECK_ERROR(MPI_Add_error_string(MPI_ERR_TAG, "text"), MPI_ERR_ARG, "4 is predefined");
  CHECK_ERROR(MPI_Remove_error_class(new_class), MPI_ERR_ARG, "still has the code");
  CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
  CHECK_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
  CHECK_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
  CHECK_EQ(MPI_Remove_error_class(new_class), MPI_SUCCESS);
  CHECK_ERROR(MPI_Error_class(code, &new_class), MPI_ERR_ARG, "does not exist");
  CHECK_ERROR(MPI_Comm_call_errhandler(MPI_COMM_WORLD, -1), MPI_ERR_ARG, "-1 is negative");
}

TEST_CASE("memory, and functions that are not implemented") {
  void* memory = NULL;
  CHECK_ERROR(MPI_Alloc_mem(-5, MPI_INFO_NULL, &memory), MPI_ERR_ARG, "-5 is negative");
  CHECK_ERROR(MPI_Alloc_mem(LONG_MAX, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM, "MPI_Alloc_mem");
  CHECK_ERROR(MPI_Comm_disconnect(&(MPI_Comm){MPI_COMM_WORLD}), MPI_ERR_UNSUPPORTED_OPERATION,
              "MPI_Comm_disconnect");
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  run_cases(argc, argv);
  MPI_Finalize();
  return EXIT_SUCCESS;
}

// Info objects, names, versions, memory, statuses and handle conversion.
#include "harness.h"

static bool holds(MPI_Info info, const char* key, const char* expected) {
  char value[MPI_MAX_INFO_VAL];
  int length = sizeof value;
  int found = -1;
  MPI_Info_get_string(info, key, &length, value, &found);
  return found && strcmp(value, expected) == 0 && length == (int)strlen(expected) + 1;
}

TEST_CASE("an info object sets, replaces, lists and deletes, and its duplicate is its own") {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info copy = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "shape", "round");
  MPI_Info_set(info, "colour", "red");
  MPI_Info_set(info, "shape", "square");
  MPI_Info_dup(info, &copy);
  MPI_Info_delete(info, "shape");
  CHECK(holds(copy, "shape", "square") && holds(copy, "colour", "red"));
  CHECK(!holds(info, "shape", "square"));

  int count = -1;
  char key[MPI_MAX_INFO_KEY];
  MPI_Info_get_nkeys(info, &count);
  MPI_Info_get_nthkey(info, 0, key);
  CHECK(count == 1 && strcmp(key, "colour") == 0);
  MPI_Info_free(&info);
  MPI_Info_free(&copy);
  CHECK(info == MPI_INFO_NULL);
}

TEST_CASE("a value is cut to the room given, and its full length reported") {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "key", "abcdef");
  char value[] = "-------";
  int length = 0;
  int found = -1;
  MPI_Info_get_string(info, "key", &length, value, &found);
  CHECK(found && length == 7 && value[0] == '-');
  length = 4;
  MPI_Info_get_string(info, "key", &length, value, &found);
  CHECK(length == 7 && strcmp(value, "abc") == 0 && value[4] == '-');
  MPI_Info_get(info, "key", 6, value, &found);
  CHECK(strcmp(value, "abcdef") == 0);
  MPI_Info_get_valuelen(info, "key", &length, &found);
  CHECK_EQ(length, 6);
  MPI_Info_free(&info);
}

static bool is_named(MPI_Comm comm, const char* expected) {
  char name[MPI_MAX_OBJECT_NAME];
  int length = -1;
  MPI_Comm_get_name(comm, name, &length);
  return strcmp(name, expected) == 0 && length == (int)strlen(expected);
}

TEST_CASE("communicators have names and hints") {
  CHECK(is_named(MPI_COMM_WORLD, "MPI_COMM_WORLD") && is_named(MPI_COMM_SELF, "MPI_COMM_SELF"));
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_name(comm, "ocean");
  CHECK(is_named(comm, "ocean"));
  int inter = -1;
  MPI_Comm_test_inter(comm, &inter);
  CHECK(!inter);

  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "no_such_hint", "true");
  MPI_Comm_set_info(comm, info);
  MPI_Info_free(&info);
  MPI_Comm_get_info(comm, &info);
  CHECK(info != MPI_INFO_NULL);
  MPI_Info_free(&info);
  MPI_Comm_free(&comm);
}

TEST_CASE("the library says what and where it is") {
  int version = 0;
  int subversion = -1;
  MPI_Get_version(&version, &subversion);
  CHECK(version == MPI_VERSION && subversion == MPI_SUBVERSION);
  static char text[MPI_MAX_LIBRARY_VERSION_STRING + MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_library_version(text, &length);
  CHECK(length > 0 && text[0] != '\0' && text[length] == '\0');
  MPI_Get_processor_name(text, &length);
  CHECK(length > 0 && length == (int)strlen(text));
  CHECK_EQ(MPI_Pcontrol(1), MPI_SUCCESS);
}

TEST_CASE("memory from MPI_Alloc_mem carries messages") {
  void* memory = NULL;
  MPI_Alloc_mem(mib, MPI_INFO_NULL, &memory);
  fill_bytes(memory, mib, my_rank);
  MPI_Bcast(memory, mib, MPI_BYTE, 0, MPI_COMM_WORLD);
  CHECK_BYTES(memory, mib, 0);
  MPI_Free_mem(memory);
}

TEST_CASE("a status reads back what was set in it") {
  MPI_Status status = {0};
  int cancelled = -1;
  MPI_Status_set_elements(&status, MPI_DOUBLE, 5);
  MPI_Status_set_cancelled(&status, 1);
  MPI_Test_cancelled(&status, &cancelled);
  CHECK(cancelled && count_of(&status, MPI_DOUBLE) == 5);
#if MPI_VERSION >= 5
  int fields[3];
  MPI_Status_set_source(&status, 3);
  MPI_Status_set_tag(&status, 4);
  MPI_Status_set_error(&status, MPI_ERR_TAG);
  MPI_Status_get_source(&status, &fields[0]);
  MPI_Status_get_tag(&status, &fields[1]);
  MPI_Status_get_error(&status, &fields[2]);
  CHECK(fields[0] == 3 && fields[1] == 4 && fields[2] == MPI_ERR_TAG);
#endif
}

TEST_CASE("handles survive a trip through Fortran's integers") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Ibarrier(comm, &request);
  CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm);
  CHECK(MPI_Request_f2c(MPI_Request_c2f(request)) == request);
  CHECK(MPI_Type_f2c(MPI_Type_c2f(MPI_INT)) == MPI_INT);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

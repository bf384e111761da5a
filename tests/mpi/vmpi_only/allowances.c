// Calls that look like mistakes and must not end the job.
#include "harness.h"

TEST_CASE("the null communicator and datatype have names") {
  char name[MPI_MAX_OBJECT_NAME];
  int length = 0;
  MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
  CHECK(strcmp(name, "MPI_COMM_NULL") == 0);
  MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
  CHECK(strcmp(name, "MPI_DATATYPE_NULL") == 0);
}

TEST_CASE("no data needs no datatype") {
  MPI_Status status;
  MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, next_rank, 5, NULL, 0, MPI_DATATYPE_NULL, previous_rank,
               5, MPI_COMM_WORLD, &status);
  CHECK_STATUS(status, previous_rank, 5, MPI_BYTE, 0);
  CHECK_EQ(MPI_Allgather(NULL, 0, MPI_DATATYPE_NULL, NULL, 0, MPI_DATATYPE_NULL, MPI_COMM_WORLD),
           MPI_SUCCESS);
}

static int free_key(MPI_Comm comm, int key, void* value, void* calls) {
  CHECK(comm != MPI_COMM_NULL && value == NULL);
  ++*(int*)calls;
  return MPI_Comm_free_keyval(&key);
}

TEST_CASE("a delete function may free its key for each object") {
  int key = MPI_KEYVAL_INVALID;
  int calls = 0;
  MPI_Comm comms[3];
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_key, &key, &calls);
  for (int i = 0; i < LENGTH(comms); ++i) {
    MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    MPI_Comm_set_attr(comms[i], key, NULL);
  }
  for (int i = 0; i < LENGTH(comms); ++i) MPI_Comm_free(&comms[i]);
  CHECK_EQ(calls, LENGTH(comms));
}

TEST_CASE("a tool is turned down with an error code") {
  int value = 0;
  CHECK_EQ(MPI_T_init_thread(MPI_THREAD_SINGLE, &value), MPI_T_ERR_CANNOT_INIT);
  CHECK_EQ(MPI_T_cvar_get_num(&value), MPI_T_ERR_NOT_INITIALIZED);
  CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

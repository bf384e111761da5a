/* Passes handles, a status, sentinels and a callback across the binary interface. It keeps to what
 * C89 and C++98 have in common. */
#include <mpi.h>
#include <stdio.h>

static MPI_User_function add;

static void add(void* in, void* inout, int* length, MPI_Datatype* datatype) {
  if (*length == 1 && *datatype == MPI_INT) *(int*)inout += *(int*)in;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  int left = 0;
  int count = 0;
  int right_answers = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_Op op = MPI_OP_NULL;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, &request);
  MPI_Recv(&left, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  MPI_Get_count(&status, MPI_INT, &count);
  right_answers = (left + 1) % size == rank && status.MPI_SOURCE == left && status.MPI_TAG == 7 &&
                  count == 1 && request == MPI_REQUEST_NULL;

  MPI_Op_create(add, 1, &op);
  MPI_Allreduce(MPI_IN_PLACE, &right_answers, 1, MPI_INT, op, MPI_COMM_WORLD);
  MPI_Op_free(&op);
  if (rank == 0) printf("%d of %d ranks agree\n", right_answers, size);
  MPI_Finalize();
  return right_answers != size;
}

// Each rank says hello. The variable is a global, and still each rank has its own.
//
//     vmpicc hello.c -o hello && vmpirun -n 64 ./hello
#include <mpi.h>
#include <stdio.h>

static int rank;

int main(int argc, char** argv) {
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("Hello from rank %d of %d\n", rank, size);
  MPI_Finalize();
  return 0;
}

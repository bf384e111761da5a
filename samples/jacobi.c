// Jacobi iteration for Laplace's equation on a cube, cut into a block for each rank.
//
//     vmpicc -O2 jacobi.c -o jacobi -lm && vmpirun -n 64 ./jacobi [POINTS_PER_SIDE [SWEEPS]]
//
// It starts from the lowest sine mode, which each sweep shrinks by exactly cos(pi h), and checks
// its result against that.
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

static const double pi = 3.14159265358979323846;

static MPI_Comm grid;
static int points;    // inner points along a side of the cube
static int first[3];  // the global index of this block's low halo
static int count[3];  // this block's points along each axis, without halos
static ptrdiff_t stride[3];
static MPI_Datatype face[3];  // the plane of points across each axis, at index 0

#define FOR_EACH_POINT(i, j, k)         \
  for (int i = 1; i <= count[0]; i++)   \
    for (int j = 1; j <= count[1]; j++) \
      for (int k = 1; k <= count[2]; k++)

static ptrdiff_t at(int i, int j, int k) { return i * stride[0] + j * stride[1] + k; }

static double mode(int i, int j, int k) {
  const double h = pi / (points + 1);
  return sin((first[0] + i) * h) * sin((first[1] + j) * h) * sin((first[2] + k) * h);
}

static void decompose(const int blocks[3]) {
  int periodic[3] = {0, 0, 0}, place[3], padded[3], rank;
  MPI_Cart_create(MPI_COMM_WORLD, 3, blocks, periodic, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_coords(grid, rank, 3, place);
  for (int axis = 2; axis >= 0; axis--) {
    first[axis] = points * place[axis] / blocks[axis];
    count[axis] = points * (place[axis] + 1) / blocks[axis] - first[axis];
    padded[axis] = count[axis] + 2;
    stride[axis] = axis == 2 ? 1 : stride[axis + 1] * padded[axis + 1];
  }
  for (int axis = 0; axis < 3; axis++) {
    int size[3] = {count[0], count[1], count[2]}, start[3] = {1, 1, 1};
    size[axis] = 1;
    start[axis] = 0;
    MPI_Type_create_subarray(3, padded, size, start, MPI_ORDER_C, MPI_DOUBLE, &face[axis]);
    MPI_Type_commit(&face[axis]);
  }
}

static void exchange_halos(double* u) {
  MPI_Request requests[12], *next = requests;
  for (int axis = 0; axis < 3; axis++) {
    int below, above;
    MPI_Cart_shift(grid, axis, 1, &below, &above);
    double* last = u + count[axis] * stride[axis];
    MPI_Irecv(u, 1, face[axis], below, 0, grid, next++);
    MPI_Irecv(last + stride[axis], 1, face[axis], above, 0, grid, next++);
    MPI_Isend(u + stride[axis], 1, face[axis], below, 0, grid, next++);
    MPI_Isend(last, 1, face[axis], above, 0, grid, next++);
  }
  MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
}

static void sweep(const double* u, double* next) {
  FOR_EACH_POINT(i, j, k) {
    const double* p = &u[at(i, j, k)];
    next[at(i, j, k)] =
        (p[-stride[0]] + p[stride[0]] + p[-stride[1]] + p[stride[1]] + p[-1] + p[1]) / 6;
  }
}

int main(int argc, char** argv) {
  int rank, size, blocks[3] = {0, 0, 0};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 3, blocks);
  points = argc > 1 ? atoi(argv[1]) : 96;
  const int sweeps = argc > 2 ? atoi(argv[2]) : 200;
  if (points < blocks[0] || sweeps < 0) {
    if (rank == 0) fprintf(stderr, "usage: jacobi [POINTS >= %d [SWEEPS]]\n", blocks[0]);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  decompose(blocks);

  double* u = calloc(stride[0] * (count[0] + 2), sizeof *u);
  double* spare = calloc(stride[0] * (count[0] + 2), sizeof *u);
  FOR_EACH_POINT(i, j, k) u[at(i, j, k)] = mode(i, j, k);
  for (int done = 0; done < sweeps; done++) {
    double* old = u;
    exchange_halos(old);
    sweep(old, spare);
    u = spare;
    spare = old;
  }

  const double decay = pow(cos(pi / (points + 1)), sweeps);
  double peak = 0, error = 0;
  FOR_EACH_POINT(i, j, k) {
    peak = fmax(peak, u[at(i, j, k)]);
    error = fmax(error, fabs(u[at(i, j, k)] - decay * mode(i, j, k)));
  }
  MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, grid);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, grid);
  if (rank == 0) printf("peak %.12f after %d sweeps, error %.1e\n", peak, sweeps, error);

  free(u);
  free(spare);
  for (int axis = 0; axis < 3; axis++) MPI_Type_free(&face[axis]);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return error < 1e-10 ? 0 : 1;
}

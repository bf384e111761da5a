// Floating-point sums follow one tree over rank order, so their bits depend on the rank count
// alone: not on the call, the length, the root, the layout or the timing.
#include "harness.h"

enum { reduce, allreduce, reduce_scatter_block, reduce_scatter, call_count };
enum { period = 251 };  // Items repeat, which keeps the model cheap for long buffers.

/// Mixed signs and magnitudes, so that nearly any other order of additions rounds differently.
static double contribution(int rank, int item) {
  uint64_t state = seed_of(rank, item % period);
  return (double)(int64_t)random_next(&state) / (double)(3 << random_below(&state, 8));
}

/// Adds neighbours, then neighbouring sums, and so on. An odd one out passes up unchanged.
static double tree_sum(int size, int item, bool single) {
  double* sums = allocate(size, sizeof(double));
  for (int rank = 0; rank < size; ++rank) sums[rank] = contribution(rank, item);
  for (int span = 1; span < size; span *= 2) {
    for (int i = 0; i + span < size; i += 2 * span) {
      sums[i] = single ? (float)sums[i] + (float)sums[i + span] : sums[i] + sums[i + span];
    }
  }
  const double sum = single ? (float)sums[0] : sums[0];
  free(sums);
  return sum;
}

typedef struct {
  MPI_Comm comm;
  int rank;
  int size;
  bool single;
  double expected[period];
} Model;

/// Each rank gives `block` items for every rank.
static void sum_with(const Model* model, int call, bool blocking, int block, int root,
                     const void* out, void* in) {
  MPI_Datatype type = model->single ? MPI_FLOAT : MPI_DOUBLE;
  MPI_Comm comm = model->comm;
  const int total = block * model->size;
  int* counts = allocate(model->size, sizeof(int));
  for (int i = 0; i < model->size; ++i) counts[i] = block;
  MPI_Request request = MPI_REQUEST_NULL;
#define SUM(Name, name, ...) \
  (blocking ? MPI_##Name(out, in, __VA_ARGS__) : MPI_I##name(out, in, __VA_ARGS__, &request))
  switch (call) {
    case reduce: SUM(Reduce, reduce, total, type, MPI_SUM, root, comm); break;
    case allreduce: SUM(Allreduce, allreduce, total, type, MPI_SUM, comm); break;
    case reduce_scatter: SUM(Reduce_scatter, reduce_scatter, counts, type, MPI_SUM, comm); break;
    default: SUM(Reduce_scatter_block, reduce_scatter_block, block, type, MPI_SUM, comm);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  free(counts);
}

static void check_sum(const Model* model, int call, bool blocking, int block, int root) {
  NOTE("call %d, blocking %d, single %d, block %d, root %d", call, blocking, model->single, block,
       root);
  const int total = block * model->size;
  void* out = allocate(total, sizeof(double));
  void* in = allocate(total, sizeof(double));
  for (int i = 0; i < total; ++i) {
    if (model->single) {
      ((float*)out)[i] = (float)contribution(model->rank, i);
    } else {
      ((double*)out)[i] = contribution(model->rank, i);
    }
  }
  if (model->rank == root) compute_for(0.0001);  // Varies the order of arrival.
  sum_with(model, call, blocking, block, root, out, in);

  const bool scattered = call >= reduce_scatter_block;
  const int count = scattered ? block : call == allreduce || model->rank == root ? total : 0;
  for (int i = 0; i < count; ++i) {
    const double actual = model->single ? ((float*)in)[i] : ((double*)in)[i];
    const double expected = model->expected[(i + (scattered ? model->rank * block : 0)) % period];
    if (actual != expected) FAIL("item %d is %a, not %a", i, actual, expected);
  }
  free(out);
  free(in);
}

static void check_sums(MPI_Comm comm, bool single) {
  Model model = {.comm = comm, .single = single};
  MPI_Comm_rank(comm, &model.rank);
  MPI_Comm_size(comm, &model.size);
  for (int i = 0; i < period; ++i) model.expected[i] = tree_sum(model.size, i, single);
  const int blocks[] = {1, 33, (20000 + 400000 / world_size) / model.size};
  for (int b = 0; b < LENGTH(blocks); ++b) {
    for (int i = 0; i < 2 * call_count; ++i) {
      check_sum(&model, i / 2, i % 2, blocks[b], (5 * b + i) % model.size);
    }
  }
  for (int root = 0; root < model.size; ++root) check_sum(&model, reduce, root % 2, 2, root);
}

TEST_CASE("sums of doubles follow the tree") { check_sums(MPI_COMM_WORLD, false); }
TEST_CASE("sums of floats follow the tree") { check_sums(MPI_COMM_WORLD, true); }

TEST_CASE("the tree is over the communicator's ranks, not the world's") {
  uint64_t state = my_rank;
  MPI_Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank % 5 == 1, random_below(&state, 1000), &part);
  check_sums(part, false);
  MPI_Comm_free(&part);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

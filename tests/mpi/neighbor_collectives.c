// Neighbourhood collectives, in every form and on every kind of topology.
#include "harness.h"

enum { most = 6, untouched = -1 };

/// Block `i` comes from `sources[i]`, for whom it is block `sent_as[i]`.
typedef struct {
  MPI_Comm comm;
  int degree;
  int sources[most];
  int sent_as[most];
} Neighbors;

typedef enum { allgather, allgatherv, alltoall, alltoallv, alltoallw, kinds } Kind;
typedef enum { blocking, nonblocking, persistent, forms } Form;

#define CALL(name, ...)                                                      \
  (form == blocking      ? MPI_Neighbor_##name(__VA_ARGS__, comm)            \
   : form == nonblocking ? MPI_Ineighbor_##name(__VA_ARGS__, comm, &request) \
                         : MPI_Neighbor_##name##_init(__VA_ARGS__, comm, MPI_INFO_NULL, &request))

/// The forms with displacements take the blocks in reverse.
static bool reverses(Kind kind) { return kind != allgather && kind != alltoall; }

static int value_of(int rank, int block, int round) { return (rank * most + block) * 2 + round; }

static void check_exchange(const Neighbors* neighbors, Kind kind, Form form, int length) {
  NOTE("kind %d, form %d, length %d", kind, form, length);
  MPI_Comm comm = neighbors->comm;
  const int degree = neighbors->degree;
  const bool gathers = kind == allgather || kind == allgatherv;
  int* out = allocate((size_t)most * length, sizeof *out);
  int* in = allocate((size_t)most * length, sizeof *in);
  int counts[most];
  int places[most];
  MPI_Aint offsets[most];
  MPI_Datatype types[most];
  for (int i = 0; i < degree; ++i) {
    counts[i] = length;
    places[i] = (reverses(kind) ? degree - 1 - i : i) * length;
    offsets[i] = places[i] * (MPI_Aint)sizeof(int);
    types[i] = MPI_INT;
  }

  MPI_Request request = MPI_REQUEST_NULL;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < degree; ++i) {
      for (int at = places[i]; at < places[i] + length; ++at) {
        out[at] = value_of(my_rank, gathers ? 0 : i, round);
        in[at] = untouched;
      }
    }
    if (request == MPI_REQUEST_NULL) {
      switch (kind) {
        case allgather: CALL(allgather, out, length, MPI_INT, in, length, MPI_INT); break;
        case allgatherv: CALL(allgatherv, out, length, MPI_INT, in, counts, places, MPI_INT); break;
        case alltoall: CALL(alltoall, out, length, MPI_INT, in, length, MPI_INT); break;
        case alltoallv:
          CALL(alltoallv, out, counts, places, MPI_INT, in, counts, places, MPI_INT);
          break;
        default: CALL(alltoallw, out, counts, offsets, types, in, counts, offsets, types);
      }
    }
    if (form == persistent) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < degree; ++i) {
      const int source = neighbors->sources[i];
      const int sent = value_of(source, gathers ? 0 : neighbors->sent_as[i], round);
      for (int at = places[i]; at < places[i] + length; ++at)
        CHECK_EQ(in[at], source == MPI_PROC_NULL ? untouched : sent);
    }
  }
  if (form == persistent) MPI_Request_free(&request);
  free(out);
  free(in);
}

static bool has_repeats(const Neighbors* neighbors) {
  for (int i = 0; i < neighbors->degree; ++i) {
    const int source = neighbors->sources[i];
    for (int earlier = 0; earlier < i; ++earlier) {
      if (source != MPI_PROC_NULL && source == neighbors->sources[earlier]) return true;
    }
  }
  return false;
}

/// Frees the communicator.
static void check_all(Neighbors neighbors) {
  for (Kind kind = 0; kind < kinds; ++kind) {
    // MPICH 4 reverses the order of all the blocks that come from one rank.
    int repeats = kind >= alltoall && library_is("MPICH") && has_repeats(&neighbors);
    MPI_Allreduce(MPI_IN_PLACE, &repeats, 1, MPI_INT, MPI_LOR, neighbors.comm);
    if (repeats) continue;
    for (Form form = 0; form < forms; ++form) {
      check_exchange(&neighbors, kind, form, 1);
      check_exchange(&neighbors, kind, form, 5 * kib);
    }
  }
  MPI_Comm_free(&neighbors.comm);
}

static Neighbors grid(int dimensions, const int* extents, const int* periodic) {
  Neighbors neighbors = {.degree = 2 * dimensions};
  MPI_Cart_create(MPI_COMM_WORLD, dimensions, extents, periodic, 0, &neighbors.comm);
  for (int i = 0; i < neighbors.degree; ++i) {
    int opposite = 0;
    MPI_Cart_shift(neighbors.comm, i / 2, i % 2 == 0 ? 1 : -1, &neighbors.sources[i], &opposite);
    neighbors.sent_as[i] = i ^ 1;
  }
  return neighbors;
}

TEST_CASE("a grid leaves alone the blocks that lie past an edge") {
  int extents[3] = {0};
  MPI_Dims_create(world_size, 3, extents);
  check_all(grid(3, extents, (int[]){0, 0, 0}));
}

TEST_CASE("a periodic dimension tells up from down even when both are the same rank") {
  if (library_is("Open MPI")) return;  // Version 5 swaps the two in its nonblocking form.
  const int thin = 2 - world_size % 2;
  check_all(grid(3, (int[]){thin, 1, world_size / thin}, (int[]){1, 1, 1}));
}

TEST_CASE("a graph has a block for each edge") {
  int* index = allocate(world_size, sizeof *index);
  int* edges = allocate(2 * (size_t)world_size, sizeof *edges);
  for (int node = 0, count = 0; node < world_size; ++node) {
    edges[count++] = node;
    edges[count++] = world_size - 1 - node;
    index[node] = count;
  }
  Neighbors neighbors = {.degree = 2, .sources = {my_rank, partner}, .sent_as = {0, 1}};
  MPI_Graph_create(MPI_COMM_WORLD, world_size, index, edges, 0, &neighbors.comm);
  check_all(neighbors);
  free(index);
  free(edges);
}

TEST_CASE("a distributed graph sends one way, and pairs repeated edges in order") {
  Neighbors neighbors = {
      .degree = 3, .sources = {previous_rank, my_rank, previous_rank}, .sent_as = {0, 1, 2}};
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, neighbors.sources, MPI_UNWEIGHTED, 3,
                                 (int[]){next_rank, my_rank, next_rank}, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &neighbors.comm);
  check_all(neighbors);
}

TEST_CASE("ranks without neighbours exchange nothing") {
  Neighbors neighbors = {.degree = 0};
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, neighbors.sources, MPI_UNWEIGHTED, 0,
                                 neighbors.sources, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 &neighbors.comm);
  int value = untouched;
  MPI_Neighbor_alltoall(&my_rank, 1, MPI_INT, &value, 1, MPI_INT, neighbors.comm);
  CHECK_EQ(value, untouched);
  check_all(neighbors);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

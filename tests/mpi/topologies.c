// Cartesian, graph and distributed graph topologies.
#include "harness.h"

static int kind_of(MPI_Comm comm) {
  int kind = -1;
  MPI_Topo_test(comm, &kind);
  return kind;
}

static int size_of(MPI_Comm comm) {
  int size = -1;
  MPI_Comm_size(comm, &size);
  return size;
}

/// All ranks in two dimensions, of which the first is periodic.
static MPI_Comm cylinder(int dims[2]) {
  const int periods[] = {1, 0};
  MPI_Comm grid = MPI_COMM_NULL;
  dims[0] = dims[1] = 0;
  MPI_Dims_create(world_size, 2, dims);
  MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
  return grid;
}

TEST_CASE("MPI_Dims_create balances the free dimensions, largest first") {
  int dims[] = {0, 0, 0};
  MPI_Dims_create(60, 3, dims);
  CHECK(dims[0] == 5 && dims[1] == 4 && dims[2] == 3);
  int partly[] = {0, 3, 0};
  MPI_Dims_create(6, 3, partly);
  CHECK(partly[0] == 2 && partly[1] == 3 && partly[2] == 1);
}

TEST_CASE("a grid is in row-major order, and its duplicate is a grid too") {
  int dims[2];
  MPI_Comm grid = cylinder(dims);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(grid, &copy);
  MPI_Comm_free(&grid);
  CHECK_EQ(kind_of(MPI_COMM_WORLD), MPI_UNDEFINED);
  CHECK_EQ(kind_of(copy), MPI_CART);

  int value = -1;
  int extents[2];
  int periods[2];
  int place[2];
  MPI_Cartdim_get(copy, &value);
  CHECK_EQ(value, 2);
  MPI_Cart_get(copy, 2, extents, periods, place);
  CHECK(extents[0] == dims[0] && extents[1] == dims[1] && periods[0] && !periods[1]);
  CHECK_EQ(place[0] * dims[1] + place[1], my_rank);
  MPI_Cart_coords(copy, partner, 2, place);
  place[0] -= 3 * dims[0];
  MPI_Cart_rank(copy, place, &value);
  CHECK_EQ(value, partner);
  MPI_Comm_free(&copy);
}

TEST_CASE("a shift wraps around a periodic dimension and falls off any other") {
  int dims[2];
  MPI_Comm grid = cylinder(dims);
  int source = -1;
  int dest = -1;
  int got = -1;
  MPI_Cart_shift(grid, 0, -1, &source, &dest);
  CHECK_EQ(source, (my_rank + dims[1]) % world_size);
  MPI_Sendrecv(&my_rank, 1, MPI_INT, dest, 0, &got, 1, MPI_INT, source, 0, grid, MPI_STATUS_IGNORE);
  CHECK_EQ(got, source);
  MPI_Cart_shift(grid, 1, 1, &source, &dest);
  CHECK_EQ(source, my_rank % dims[1] == 0 ? MPI_PROC_NULL : my_rank - 1);
  CHECK_EQ(dest, (my_rank + 1) % dims[1] == 0 ? MPI_PROC_NULL : my_rank + 1);
  MPI_Comm_free(&grid);
}

TEST_CASE("MPI_Cart_sub cuts a grid into columns") {
  int dims[2];
  MPI_Comm grid = cylinder(dims);
  MPI_Comm column = MPI_COMM_NULL;
  const int remain[] = {1, 0};
  MPI_Cart_sub(grid, remain, &column);
  int extent = -1;
  int periodic = -1;
  int place = -1;
  int top = my_rank;
  MPI_Cart_get(column, 1, &extent, &periodic, &place);
  CHECK(size_of(column) == dims[0] && extent == dims[0] && periodic && place == my_rank / dims[1]);
  MPI_Bcast(&top, 1, MPI_INT, 0, column);
  CHECK_EQ(top, my_rank % dims[1]);
  MPI_Comm_free(&column);
  MPI_Comm_free(&grid);
}

TEST_CASE("ranks beyond a small grid get no communicator") {
  const int extent = (world_size + 1) / 2;
  const int periodic = 0;
  int mapped = -1;
  MPI_Comm line = MPI_COMM_NULL;
  MPI_Cart_map(MPI_COMM_WORLD, 1, &extent, &periodic, &mapped);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &extent, &periodic, 0, &line);
  CHECK(mapped == MPI_UNDEFINED || (mapped >= 0 && mapped < world_size));
  CHECK_EQ(line != MPI_COMM_NULL, my_rank < extent);
  if (line == MPI_COMM_NULL) return;
  CHECK_EQ(size_of(line), extent);
  MPI_Comm_free(&line);
}

TEST_CASE("a graph gives back its nodes and edges") {
  // Each node but the first has an edge to its parent in a binary tree.
  int* index = allocate(2 * (size_t)world_size, sizeof *index);
  int* edges = allocate(2 * (size_t)world_size, sizeof *edges);
  for (int node = 1; node < world_size; ++node) {
    index[node] = node;
    edges[node - 1] = (node - 1) / 2;
  }
  MPI_Comm tree = MPI_COMM_NULL;
  MPI_Graph_create(MPI_COMM_WORLD, world_size, index, edges, 0, &tree);
  CHECK_EQ(kind_of(tree), MPI_GRAPH);

  int nodes = -1;
  int count = -1;
  int parent = -1;
  MPI_Graphdims_get(tree, &nodes, &count);
  CHECK(nodes == world_size && count == world_size - 1);
  MPI_Graph_get(tree, nodes, count, index + nodes, edges + count);
  CHECK(memcmp(index, index + nodes, nodes * sizeof *index) == 0);
  CHECK(memcmp(edges, edges + count, count * sizeof *edges) == 0);
  MPI_Graph_neighbors_count(tree, partner, &count);
  CHECK_EQ(count, partner > 0);
  MPI_Graph_neighbors(tree, partner, count, &parent);
  CHECK_EQ(parent, partner > 0 ? (partner - 1) / 2 : -1);
  MPI_Comm_free(&tree);
  free(index);
  free(edges);
}

TEST_CASE("a distributed graph gives back each rank's neighbours and weights") {
  for (int weighted = 0; weighted < 2; ++weighted) {
    const int weights[] = {previous_rank + 1, my_rank + 1};
    MPI_Comm ring = MPI_COMM_NULL;
    MPI_Dist_graph_create_adjacent(
        MPI_COMM_WORLD, 1, &previous_rank, weighted ? &weights[0] : MPI_UNWEIGHTED, 1, &next_rank,
        weighted ? &weights[1] : MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring);
    CHECK_EQ(kind_of(ring), MPI_DIST_GRAPH);
    int got[4] = {0};
    MPI_Dist_graph_neighbors_count(ring, &got[0], &got[1], &got[2]);
    CHECK(got[0] == 1 && got[1] == 1 && got[2] == weighted);
    MPI_Dist_graph_neighbors(ring, 1, &got[0], &got[1], 1, &got[2], &got[3]);
    CHECK(got[0] == previous_rank && got[2] == next_rank);
    CHECK(!weighted || (got[1] == weights[0] && got[3] == weights[1]));
    MPI_Comm_free(&ring);
  }
}

TEST_CASE("edges reach the ranks at their ends, whoever names them") {
  // Each rank names the edges from its partner: two to the next rank, and a loop.
  const int after_partner = (partner + 1) % world_size;
  const int destinations[] = {after_partner, after_partner, partner};
  const int weights[] = {100 + partner, 1000, 10000};
  MPI_Comm graph = MPI_COMM_NULL;
  MPI_Dist_graph_create(MPI_COMM_WORLD, 2, (int[]){partner, partner}, (int[]){2, 1}, destinations,
                        weights, MPI_INFO_NULL, 0, &graph);
  CHECK_EQ(kind_of(graph), MPI_DIST_GRAPH);
  int in[3];
  int out[3];
  int in_weights[3];
  int out_weights[3];
  int weighted = 0;
  MPI_Dist_graph_neighbors_count(graph, &in[0], &out[0], &weighted);
  CHECK(in[0] == 3 && out[0] == 3 && weighted);
  MPI_Dist_graph_neighbors(graph, 3, in, in_weights, 3, out, out_weights);
  for (int i = 0; i < 3; ++i) {
    CHECK_EQ(in[i], in_weights[i] == 10000 ? my_rank : previous_rank);
    CHECK_EQ(out[i], out_weights[i] == 10000 ? my_rank : next_rank);
  }
  CHECK_EQ(in_weights[0] + in_weights[1] + in_weights[2], 11100 + previous_rank);
  CHECK_EQ(out_weights[0] + out_weights[1] + out_weights[2], 11100 + my_rank);
  MPI_Comm_free(&graph);
}

TEST_CASE("one rank may name a whole graph, and another may be in none of its edges") {
  // A star from rank 0 to the odd ranks.
  const int rays = world_size / 2;
  int* odd = allocate(rays, sizeof *odd);
  for (int i = 0; i < rays; ++i) odd[i] = 2 * i + 1;
  MPI_Comm star = MPI_COMM_NULL;
  MPI_Dist_graph_create(MPI_COMM_WORLD, my_rank == world_size - 1, (int[]){0}, &rays, odd,
                        MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &star);
  int got[3] = {-1, -1, -1};
  MPI_Dist_graph_neighbors_count(star, &got[0], &got[1], &got[2]);
  CHECK(got[0] == my_rank % 2 && got[1] == (my_rank == 0 ? rays : 0) && got[2] == 0);
  int heard = -1;
  MPI_Neighbor_allgather(&my_rank, 1, MPI_INT, &heard, 1, MPI_INT, star);
  CHECK_EQ(heard, my_rank % 2 == 1 ? 0 : -1);
  MPI_Comm_free(&star);
  free(odd);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

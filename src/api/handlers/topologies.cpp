// Virtual topologies. Ranks keep their order, so only MPI_Dist_graph_create has to communicate.
#include <climits>
#include <numeric>

#include "api/arguments.hpp"
#include "api/requests.hpp"
#include "collectives/edge_exchange.hpp"
#include "communicators/group_algebra.hpp"
#include "communicators/topology.hpp"

namespace vmpi::api {
namespace {

template <typename Shape>
const Shape& shape_of(const Call& call, MPI_Comm comm, const char* description) {
  const Topology* topology = call.communicator(comm).topology.get();
  const Shape* shape = topology != nullptr ? std::get_if<Shape>(&topology->shape()) : nullptr;
  if (shape == nullptr) fail(MPI_ERR_TOPOLOGY, "the communicator has no {} topology", description);
  return *shape;
}

const Grid& grid_of(const Call& call, MPI_Comm comm) {
  return shape_of<Grid>(call, comm, "Cartesian");
}
const Graph& graph_of(const Call& call, MPI_Comm comm) {
  return shape_of<Graph>(call, comm, "graph");
}
const Neighborhood& neighborhood_of(const Call& call, MPI_Comm comm) {
  return shape_of<Neighborhood>(call, comm, "distributed graph");
}

/// `members` gives their ranks in the parent. Only the first of them in a process calls it.
template <typename Members>
MPI_Comm make(const Call& call, const Communicator& parent, ContextId context,
              Topology::Shape shape, Members members) {
  auto team = call.self().shared.teams.join(context, [&] {
    return std::make_shared<const Group>(including(*parent.group(), members()));
  });
  Communicator& communicator = call.add_communicator(parent, std::move(team));
  communicator.topology = std::make_shared<const Topology>(std::move(shape), communicator.rank());
  return communicator.handle;
}

int rank_among_first(const Communicator& parent, int size) {
  return parent.rank() < size ? parent.rank() : MPI_UNDEFINED;
}

MPI_Comm make_of_first(const Call& call, Communicator& parent, int size, Topology::Shape shape) {
  const ContextId context = parent.next_context();
  if (parent.rank() >= size) return MPI_COMM_NULL;
  return make(call, parent, context, std::move(shape), [size] {
    std::vector<int> ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    return ranks;
  });
}

Grid read_grid(const Communicator& parent, int ndims, const int* dims, const int* periods) {
  if (ndims < 0) fail(MPI_ERR_DIMS, "ndims is {}, which is negative", ndims);
  required_array(dims, ndims, "dims");
  required_array(periods, ndims, "periods");
  std::vector<Grid::Dimension> dimensions(ndims);
  for (int i = 0; i < ndims; ++i) dimensions[i] = {dims[i], periods[i] != 0};
  return {std::move(dimensions), parent.size()};
}

std::vector<int> read_ranks(const int* ranks, int count, int size, const char* name) {
  for (const int rank : required_array(ranks, count, name)) check_rank(rank, size);
  return {ranks, ranks + count};
}

Graph read_graph(const Communicator& parent, int nnodes, const int* index, const int* edges) {
  if (nnodes > parent.size()) {
    fail(MPI_ERR_ARG, "nnodes is {}, but there are only {} ranks", nnodes, parent.size());
  }
  int end = 0;
  for (const int next : required_array(index, nnodes, "index")) {
    if (next < end) fail(MPI_ERR_ARG, "index falls from {} to {}", end, next);
    end = next;
  }
  return {{index, index + nnodes}, read_ranks(edges, end, nnodes, "edges")};
}

/// Null for the two constants that stand for no array.
template <typename Int>
Int* real_weights(Int* weights) {
  return weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY ? nullptr : weights;
}

std::vector<int> read_weights(const int* weights, int count, const char* name) {
  if (weights == MPI_UNWEIGHTED) return {};
  for (const int weight : required_array(real_weights(weights), count, name)) {
    if (weight < 0) fail(MPI_ERR_ARG, "{} holds the negative weight {}", name, weight);
  }
  return {weights, weights + count};
}

std::vector<EdgeExchange::Edge> read_edges(int size, int n, const int* sources, const int* degrees,
                                           const int* destinations, const int* weights) {
  const std::vector<int> from = read_ranks(sources, n, size, "sources");
  int count = 0;
  for (const int degree : required_array(degrees, n, "degrees")) {
    if (degree < 0) fail(MPI_ERR_ARG, "degrees holds the negative degree {}", degree);
    if (degree > INT_MAX - count) fail(MPI_ERR_ARG, "the degrees add up to more than {}", INT_MAX);
    count += degree;
  }
  const std::vector<int> to = read_ranks(destinations, count, size, "destinations");
  std::vector<int> weight = read_weights(weights, count, "weights");
  weight.resize(count);
  std::vector<EdgeExchange::Edge> edges;
  for (int i = 0, next = 0; i < n; ++i) {
    for (const int end = next + degrees[i]; next < end; ++next)
      edges.push_back({from[i], to[next], weight[next]});
  }
  return edges;
}

/// Copies as many as there is room for.
void store(std::span<const int> values, int* to, int room, const char* name) {
  const int count = std::min(room, static_cast<int>(values.size()));
  std::copy_n(values.begin(), count, required_array(to, count, name).begin());
}

int dimension_count(const Grid& grid) { return static_cast<int>(grid.dimensions().size()); }

}  // namespace

int topo_test(Call& call, MPI_Comm comm, int* status) {
  constexpr int kinds[] = {MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
  const Topology* topology = call.communicator(comm).topology.get();
  required(status, "status") =
      topology != nullptr ? kinds[topology->shape().index()] : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

int dims_create(Call& /*call*/, int nnodes, int ndims, int* dims) {
  if (ndims < 0) fail(MPI_ERR_DIMS, "ndims is {}, which is negative", ndims);
  balance_extents(nnodes, required_array(dims, ndims, "dims"));
  return MPI_SUCCESS;
}

int cart_create(Call& call, MPI_Comm comm_old, int ndims, const int* dims, const int* periods,
                int /*reorder*/, MPI_Comm* comm_cart) {
  Communicator& parent = call.communicator(comm_old);
  required(comm_cart, "comm_cart") = MPI_COMM_NULL;
  const Grid grid = read_grid(parent, ndims, dims, periods);
  *comm_cart = make_of_first(call, parent, grid.size(), grid);
  return MPI_SUCCESS;
}

int cart_map(Call& call, MPI_Comm comm, int ndims, const int* dims, const int* periods,
             int* newrank) {
  const Communicator& parent = call.communicator(comm);
  required(newrank, "newrank") =
      rank_among_first(parent, read_grid(parent, ndims, dims, periods).size());
  return MPI_SUCCESS;
}

int cart_sub(Call& call, MPI_Comm comm, const int* remain_dims, MPI_Comm* newcomm) {
  Communicator& parent = call.communicator(comm);
  const Grid& grid = grid_of(call, comm);
  const std::span keep = required_array(remain_dims, dimension_count(grid), "remain_dims");
  MPI_Comm& result = required(newcomm, "newcomm");
  const int corner = grid.slice_corner(parent.rank(), keep);
  result = make(call, parent, derive_context(parent.next_context(), corner), grid.slice(keep),
                [&] { return grid.slice_ranks(corner, keep); });
  return MPI_SUCCESS;
}

int cartdim_get(Call& call, MPI_Comm comm, int* ndims) {
  required(ndims, "ndims") = dimension_count(grid_of(call, comm));
  return MPI_SUCCESS;
}

int cart_get(Call& call, MPI_Comm comm, int maxdims, int* dims, int* periods, int* coords) {
  cart_coords(call, comm, call.communicator(comm).rank(), maxdims, coords);
  const Grid& grid = grid_of(call, comm);
  required_array(dims, dimension_count(grid), "dims");
  required_array(periods, dimension_count(grid), "periods");
  for (const auto& [extent, periodic] : grid.dimensions()) {
    *dims++ = extent;
    *periods++ = periodic ? 1 : 0;
  }
  return MPI_SUCCESS;
}

int cart_coords(Call& call, MPI_Comm comm, int rank, int maxdims, int* coords) {
  const Grid& grid = grid_of(call, comm);
  check_rank(rank, grid.size());
  if (maxdims < dimension_count(grid)) {
    fail(MPI_ERR_ARG, "maxdims is {}, but the grid has {} dimensions", maxdims,
         dimension_count(grid));
  }
  store(grid.coordinates(rank), coords, maxdims, "coords");
  return MPI_SUCCESS;
}

int cart_rank(Call& call, MPI_Comm comm, const int* coords, int* rank) {
  const Grid& grid = grid_of(call, comm);
  required(rank, "rank") = grid.rank_at(required_array(coords, dimension_count(grid), "coords"));
  return MPI_SUCCESS;
}

int cart_shift(Call& call, MPI_Comm comm, int direction, int disp, int* rank_source,
               int* rank_dest) {
  const Grid& grid = grid_of(call, comm);
  const int rank = call.communicator(comm).rank();
  required(rank_source, "rank_source") = grid.neighbor(rank, direction, -std::int64_t{disp});
  required(rank_dest, "rank_dest") = grid.neighbor(rank, direction, disp);
  return MPI_SUCCESS;
}

int graph_create(Call& call, MPI_Comm comm_old, int nnodes, const int* index, const int* edges,
                 int /*reorder*/, MPI_Comm* comm_graph) {
  Communicator& parent = call.communicator(comm_old);
  MPI_Comm& result = required(comm_graph, "comm_graph");
  result = make_of_first(call, parent, nnodes, read_graph(parent, nnodes, index, edges));
  return MPI_SUCCESS;
}

int graph_map(Call& call, MPI_Comm comm, int nnodes, const int* index, const int* edges,
              int* newrank) {
  const Communicator& parent = call.communicator(comm);
  read_graph(parent, nnodes, index, edges);
  required(newrank, "newrank") = rank_among_first(parent, nnodes);
  return MPI_SUCCESS;
}

int graphdims_get(Call& call, MPI_Comm comm, int* nnodes, int* nedges) {
  const Graph& graph = graph_of(call, comm);
  required(nnodes, "nnodes") = static_cast<int>(graph.ends.size());
  required(nedges, "nedges") = static_cast<int>(graph.edges.size());
  return MPI_SUCCESS;
}

int graph_get(Call& call, MPI_Comm comm, int maxindex, int maxedges, int* index, int* edges) {
  const Graph& graph = graph_of(call, comm);
  store(graph.ends, index, maxindex, "index");
  store(graph.edges, edges, maxedges, "edges");
  return MPI_SUCCESS;
}

int graph_neighbors_count(Call& call, MPI_Comm comm, int rank, int* nneighbors) {
  check_rank(rank, call.communicator(comm).size());
  required(nneighbors, "nneighbors") =
      static_cast<int>(graph_of(call, comm).neighbors(rank).size());
  return MPI_SUCCESS;
}

int graph_neighbors(Call& call, MPI_Comm comm, int rank, int maxneighbors, int* neighbors) {
  check_rank(rank, call.communicator(comm).size());
  store(graph_of(call, comm).neighbors(rank), neighbors, maxneighbors, "neighbors");
  return MPI_SUCCESS;
}

int dist_graph_create_adjacent(Call& call, MPI_Comm comm_old, int indegree, const int* sources,
                               const int* sourceweights, int outdegree, const int* destinations,
                               const int* destweights, MPI_Info info, int /*reorder*/,
                               MPI_Comm* comm_dist_graph) {
  Communicator& parent = call.communicator(comm_old);
  check_hints(call, info);
  Neighborhood neighborhood;
  neighborhood.in.ranks = read_ranks(sources, indegree, parent.size(), "sources");
  neighborhood.in.weights = read_weights(sourceweights, indegree, "sourceweights");
  neighborhood.out.ranks = read_ranks(destinations, outdegree, parent.size(), "destinations");
  neighborhood.out.weights = read_weights(destweights, outdegree, "destweights");
  neighborhood.weighted = sourceweights != MPI_UNWEIGHTED || destweights != MPI_UNWEIGHTED;
  MPI_Comm& result = required(comm_dist_graph, "comm_dist_graph");
  result = make_of_first(call, parent, parent.size(), std::move(neighborhood));
  return MPI_SUCCESS;
}

int dist_graph_create(Call& call, MPI_Comm comm_old, int n, const int* sources, const int* degrees,
                      const int* destinations, const int* weights, MPI_Info info, int /*reorder*/,
                      MPI_Comm* comm_dist_graph) {
  Communicator& parent = call.communicator(comm_old);
  check_hints(call, info);
  required(comm_dist_graph, "comm_dist_graph");
  Request& request =
      EdgeExchange::make(call.here(), parent, call.self().callbacks,
                         read_edges(parent.size(), n, sources, degrees, destinations, weights));
  start_request(call, request);
  return wait_for(call, Distribute{handle_of(request), comm_dist_graph, weights != MPI_UNWEIGHTED});
}

bool try_finish(Call& call, const Distribute& wait, Fiber* waiter) {
  Request& request = request_of(call, wait.request);
  if (!await(request, waiter)) return false;
  *wait.result = MPI_COMM_NULL;
  if (request.status.error == MPI_SUCCESS) {
    Communicator& parent = communicator_of(request);
    const auto& exchange = static_cast<const EdgeExchange&>(*request.operation);
    *wait.result = make_of_first(call, parent, parent.size(), exchange.neighborhood(wait.weighted));
  }
  conclude(call, request, MPI_STATUS_IGNORE);
  return true;
}

int dist_graph_neighbors_count(Call& call, MPI_Comm comm, int* indegree, int* outdegree,
                               int* weighted) {
  const Neighborhood& neighborhood = neighborhood_of(call, comm);
  required(indegree, "indegree") = static_cast<int>(neighborhood.in.ranks.size());
  required(outdegree, "outdegree") = static_cast<int>(neighborhood.out.ranks.size());
  required(weighted, "weighted") = neighborhood.weighted ? 1 : 0;
  return MPI_SUCCESS;
}

int dist_graph_neighbors(Call& call, MPI_Comm comm, int maxindegree, int* sources,
                         int* sourceweights, int maxoutdegree, int* destinations,
                         int* destweights) {
  const auto& [in, out, weighted] = neighborhood_of(call, comm);
  store(in.ranks, sources, maxindegree, "sources");
  store(out.ranks, destinations, maxoutdegree, "destinations");
  if (real_weights(sourceweights)) store(in.weights, sourceweights, maxindegree, "sourceweights");
  if (real_weights(destweights)) store(out.weights, destweights, maxoutdegree, "destweights");
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

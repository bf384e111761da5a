// What a communicator's virtual topology can be.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "communicators/grid.hpp"

namespace vmpi {

/// A whole graph, in the arrays that MPI_Graph_create takes.
struct Graph {
  std::vector<int> ends;  ///< where in `edges` each node's neighbours end
  std::vector<int> edges;

  [[nodiscard]] std::span<const int> neighbors(int node) const {
    const int begin = node == 0 ? 0 : ends[node - 1];
    return std::span(edges).subspan(begin, ends[node] - begin);
  }
};

/// One rank's part of a distributed graph.
struct Neighborhood {
  struct Edges {
    std::vector<int> ranks;
    std::vector<int> weights;  ///< empty unless the graph is weighted
  };

  Edges in;
  Edges out;
  bool weighted = false;
};

struct Topology {
  std::variant<Grid, Graph, Neighborhood> shape;
};

}  // namespace vmpi

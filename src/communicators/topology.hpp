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

/// A topology as one of its ranks sees it.
class Topology {
 public:
  using Shape = std::variant<Grid, Graph, Neighborhood>;

  Topology(Shape shape, int rank);

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// The neighbours, in the order of a neighbourhood collective's blocks. A grid has two for each
  /// dimension, the lower first, and MPI_PROC_NULL past an edge.
  [[nodiscard]] std::span<const int> sources() const;
  [[nodiscard]] std::span<const int> destinations() const;

 private:
  Shape shape_;
  std::vector<int> adjacent_;  // in a grid or a whole graph
};

}  // namespace vmpi

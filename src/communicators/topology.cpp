#include "communicators/topology.hpp"

#include <utility>

namespace vmpi {

Topology::Topology(Shape shape, int rank) : shape_(std::move(shape)) {
  if (const auto* graph = std::get_if<Graph>(&shape_)) {
    const std::span neighbors = graph->neighbors(rank);
    adjacent_.assign(neighbors.begin(), neighbors.end());
  } else if (const auto* grid = std::get_if<Grid>(&shape_)) {
    for (int dimension = 0; dimension < std::ssize(grid->dimensions()); ++dimension) {
      for (const int step : {-1, 1}) adjacent_.push_back(grid->neighbor(rank, dimension, step));
    }
  }
}

std::span<const int> Topology::sources() const {
  const auto* neighborhood = std::get_if<Neighborhood>(&shape_);
  return neighborhood != nullptr ? neighborhood->in.ranks : adjacent_;
}

std::span<const int> Topology::destinations() const {
  const auto* neighborhood = std::get_if<Neighborhood>(&shape_);
  return neighborhood != nullptr ? neighborhood->out.ranks : adjacent_;
}

}  // namespace vmpi

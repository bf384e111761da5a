#pragma once

#include <vector>

#include "collectives/schedule.hpp"
#include "communicators/topology.hpp"

namespace vmpi {

/// Takes each edge of a graph from the member that names it to the members at its ends. They first
/// sum how many edges each is to get, so that members with nothing to say send nothing.
class EdgeExchange final : public Schedule {
 public:
  struct Edge {
    int source;
    int destination;
    int weight;
  };

  /// Makes an inactive request, like Collective::make.
  static Request& make(Worker& here, Communicator& communicator, Callbacks& callbacks,
                       std::vector<Edge> named);

  void run(Worker& here) override;

  /// Once complete: this member's neighbours, ordered by rank and then by weight.
  [[nodiscard]] Neighborhood neighborhood(bool weighted) const;

 private:
  EdgeExchange(Communicator& communicator, Callbacks& callbacks, std::vector<Edge> named);

  void plan_delivery();

  std::vector<Edge> named_;
  std::vector<int> named_counts_;  // for each member
  int own_count_ = 0;
  bool counted_ = false;
  std::vector<Edge> own_;
};

}  // namespace vmpi

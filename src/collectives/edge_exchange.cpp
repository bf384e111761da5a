#include "collectives/edge_exchange.hpp"

#include <algorithm>
#include <new>
#include <tuple>

#include "collectives/plans.hpp"

namespace vmpi {
namespace {

/// A loop has one end.
template <typename Visit>
void for_each_end(const EdgeExchange::Edge& edge, Visit visit) {
  visit(edge.source);
  if (edge.destination != edge.source) visit(edge.destination);
}

}  // namespace

Request& EdgeExchange::make(Worker& here, Communicator& communicator, Callbacks& callbacks,
                            std::vector<Edge> named) {
  auto* exchange = new (here.pool().take(sizeof(EdgeExchange)))
      EdgeExchange(communicator, callbacks, std::move(named));
  Request& request = communicator.endpoint().requests().take(*exchange, communicator);
  plan_collective(*exchange);
  return request;
}

EdgeExchange::EdgeExchange(Communicator& communicator, Callbacks& callbacks,
                           std::vector<Edge> named)
    : Schedule(communicator, {.kind = Arguments::Kind::reduce_scatter},
               communicator.next_collective_tag(), callbacks, sizeof(EdgeExchange)),
      named_(std::move(named)),
      named_counts_(size()) {
  for (const Edge& edge : named_) for_each_end(edge, [&](int end) { ++named_counts_[end]; });
  const Datatype& integer = *Datatype::predefined(MPI_INT);
  arguments_.input = named_counts_.data();
  arguments_.output = &own_count_;
  arguments_.count = size();
  arguments_.reducer = {find_kernel(MPI_SUM, integer), integer};
}

void EdgeExchange::run(Worker& here) {
  if (!counted_) {
    if (!advance(here)) return;
    counted_ = true;
    plan_delivery();
  }
  Schedule::run(here);
}

// The tag can serve again: each member's edges follow its part of the sum, which we have had.
void EdgeExchange::plan_delivery() {
  own_.resize(own_count_);
  for (Edge& edge : own_) receive(Buffer::contiguous(&edge, sizeof edge), MPI_ANY_SOURCE);
  for (const Edge& edge : named_)
    for_each_end(edge, [&](int end) { send(Buffer::contiguous(&edge, sizeof edge), end); });
}

Neighborhood EdgeExchange::neighborhood(bool weighted) const {
  Neighborhood result;
  result.weighted = weighted;
  const auto add = [&](Neighborhood::Edges& side, int neighbor, int weight) {
    side.ranks.push_back(neighbor);
    if (weighted) side.weights.push_back(weight);
  };
  std::vector<Edge> edges = own_;
  std::ranges::sort(edges, {}, [](const Edge& edge) {
    return std::tuple(edge.source, edge.destination, edge.weight);
  });
  for (const auto& [source, destination, weight] : edges) {
    if (destination == rank()) add(result.in, source, weight);
    if (source == rank()) add(result.out, destination, weight);
  }
  return result;
}

}  // namespace vmpi

// The collectives as messages. Data that all members get alike goes once to each process, and
// spreads from there.
#include "collectives/plans.hpp"

#include <algorithm>
#include <bit>

#include "collectives/barriers.hpp"
#include "collectives/trees.hpp"
#include "communicators/topology.hpp"

namespace vmpi {
namespace {

using Kind = Arguments::Kind;

/// Spreads data from `head` to the rest of its cluster.
void broadcast_locally(Schedule& plan, const Buffer& data, int head) {
  const Circle cluster = Circle::cluster_of(plan);
  if (data.bytes <= Endpoint::eager_limit)
    return broadcast_tree(plan, cluster, data, plan.clusters().place_of(head));
  // Everybody copies from the head, whose data then stays in the caches (smp/bcast).
  if (plan.rank() != head) {
    plan.receive(data, head);
    return plan.end_round();
  }
  for (int step = 1; step < cluster.size; ++step)
    plan.send(data, cluster[(cluster.own + step) % cluster.size]);
}

void broadcast(Schedule& plan, const Buffer& data, int root) {
  const Circle heads = Circle::heads(plan, root);
  if (heads[heads.own] == plan.rank()) broadcast_tree(plan, heads, data, plan.clusters().of(root));
  broadcast_locally(plan, data, heads[heads.own]);
}

void gather(Schedule& plan, const Buffer& mine, const Blocks& all, int root) {
  if (plan.rank() != root) return plan.send(mine, root);
  for (int member = 0; member < plan.size(); ++member) {
    if (member != root) plan.receive(all[member], member);
  }
  plan.copy(mine, all[root]);
}

template <typename BlockOf>
void scatter(Schedule& plan, BlockOf block_of, const Buffer& mine, int root) {
  if (plan.rank() != root) return plan.receive(mine, root);
  for (int member = 0; member < plan.size(); ++member) {
    if (member != root) plan.send(block_of(member), member);
  }
  plan.copy(block_of(root), mine);
}

// Ring: size - 1 rounds of one block each. Suits large blocks.
void allgather_ring(Schedule& plan, const Buffer& mine, const Blocks& all) {
  const auto behind = [&](int hops) { return (plan.rank() + plan.size() - hops) % plan.size(); };
  plan.copy(mine, all[plan.rank()]);
  for (int hop = 0; hop < plan.size() - 1; ++hop) {
    plan.receive(all[behind(hop + 1)], behind(1));
    plan.send(all[behind(hop)], behind(-1));
    plan.end_round();
  }
}

void allgather(Schedule& plan, const Buffer& mine, const Blocks& all) {
  constexpr std::int64_t large_block = 16 << 10;
  const std::int64_t total = all.total_bytes(plan.size());
  const bool large = plan.clusters().contiguous() && total >= large_block * plan.size();
  if (plan.size() <= 2 || large) return allgather_ring(plan, mine, all);
  gather(plan, mine, all, 0);
  plan.end_round();
  if (all.uniform()) return broadcast(plan, all.joined(plan.size()), 0);

  std::byte* packed = plan.scratch(total);
  const auto for_each_block = [&](auto visit) {
    std::int64_t offset = 0;
    for (int member = 0; member < plan.size(); offset += all[member++].bytes) {
      visit(all[member], Buffer::contiguous(packed + offset, all[member].bytes));
    }
  };
  if (plan.rank() == 0)
    for_each_block([&](Buffer block, Buffer place) { plan.copy(block, place); });
  broadcast(plan, Buffer::contiguous(packed, total), 0);
  if (plan.rank() != 0)
    for_each_block([&](Buffer block, Buffer place) { plan.copy(place, block); });
}

// Shifted exchanges, a limited number at a time, so that requests do not grow with size squared.
void alltoall(Schedule& plan, const Blocks& outgoing, const Blocks& incoming) {
  constexpr int per_round = 64;
  const int size = plan.size();
  const int rank = plan.rank();
  for (int first = 1; first < size; first += per_round) {
    const int end = std::min(first + per_round, size);
    for (int shift = first; shift < end; ++shift) {
      const int source = (rank + size - shift) % size;
      if (incoming[source].bytes != 0) plan.receive(incoming[source], source);
    }
    for (int shift = first; shift < end; ++shift) {
      const int destination = (rank + shift) % size;
      if (outgoing[destination].bytes != 0) plan.send(outgoing[destination], destination);
    }
    plan.end_round();
  }
  plan.copy(outgoing[rank], incoming[rank]);
}

// In a periodic dimension of one or two ranks, both neighbours are the same rank. What goes up must
// still arrive as the block from below (MPI 5.0, section 8.6), so it is sent first.
void exchange_with_neighbors(Schedule& plan, const Blocks& outgoing, const Blocks& incoming) {
  const Topology& topology = *plan.communicator().topology;
  const std::span sources = topology.sources();
  const std::span destinations = topology.destinations();
  const int swap = std::holds_alternative<Grid>(topology.shape()) ? 1 : 0;
  for (int i = 0; i < std::ssize(sources); ++i) plan.receive(incoming[i], sources[i]);
  for (int i = 0; i < std::ssize(destinations); ++i)
    plan.send(outgoing[i ^ swap], destinations[i ^ swap]);
}

/// Returns where the result is at the circle's first member.
const void* reduce_over(Schedule& plan, const Circle& circle, const void* partial) {
  const Arguments& call = plan.arguments();
  void* incoming = nullptr;
  void* spare = nullptr;
  const int parent = climb_tree(circle, [&](int child) {
    if (incoming == nullptr) incoming = plan.scratch_vector();
    plan.receive(call.elements(incoming), child);
    plan.end_round();
    plan.combine(partial, incoming);
    partial = incoming;
    std::swap(incoming, spare);
  });
  if (parent >= 0) {
    plan.send(call.elements(partial), parent);
    plan.end_round();
  }
  return partial;
}

bool reduces_by_cluster(const Schedule& plan) {
  const Arguments& call = plan.arguments();
  return call.kind == Kind::barrier || reduces_by_cluster(plan.clusters(), call.reducer);
}

/// Returns where the result is at rank 0.
const void* reduce_to_first(Schedule& plan) {
  const void* input = plan.arguments().input;
  if (!reduces_by_cluster(plan)) return reduce_over(plan, Circle::everyone(plan), input);
  const Circle cluster = Circle::cluster_of(plan);
  const void* partial = reduce_over(plan, cluster, input);
  return cluster.own == 0 ? reduce_over(plan, Circle::heads(plan, 0), partial) : partial;
}

// Recursive doubling, for a circle whose size is a power of two: the tree, in half the rounds.
void allreduce_doubling(Schedule& plan, const Circle& circle, void* partial) {
  const Arguments& call = plan.arguments();
  void* incoming = plan.scratch_vector();
  for (int width = 1; width < circle.size; width *= 2) {
    plan.receive(call.elements(incoming), circle[circle.own ^ width]);
    plan.send(call.elements(partial), circle[circle.own ^ width]);
    plan.end_round();
    if ((circle.own & width) != 0) {
      plan.combine(incoming, partial);
    } else {
      plan.combine(partial, incoming);
      plan.copy(call.elements(incoming), call.elements(partial));
    }
  }
}

void reduce(Schedule& plan, int root) {
  const Arguments& call = plan.arguments();
  const Buffer result = call.elements(reduce_to_first(plan));
  if (plan.rank() == 0 && root == 0) return plan.copy(result, call.elements(call.output));
  if (plan.rank() == 0) plan.send(result, root);
  if (plan.rank() == root) plan.receive(call.elements(call.output), 0);
}

/// Serves the barrier too, whose vector is its name, or else empty.
void allreduce(Schedule& plan) {
  const Arguments& call = plan.arguments();
  const Buffer output = call.elements(call.output);
  if (!reduces_by_cluster(plan)) {
    const Buffer result = call.elements(reduce_to_first(plan));
    if (plan.rank() == 0) plan.copy(result, output);
    return broadcast(plan, output, 0);
  }
  const Circle cluster = Circle::cluster_of(plan);
  const void* partial = reduce_over(plan, cluster, call.input);
  if (cluster.own == 0) {
    plan.copy(call.elements(partial), output);
    plan_among_heads(plan, call.output);
  }
  broadcast_locally(plan, output, cluster[0]);
}

void reduce_scatter(Schedule& plan) {
  const Arguments& call = plan.arguments();
  const void* result = reduce_to_first(plan);
  const Buffer mine = call.elements(call.output, {0, call.segment(plan.rank(), plan.size()).count});
  scatter(
      plan, [&](int member) { return call.elements(result, call.segment(member, plan.size())); },
      mine, 0);
}

// Brent and Kung's prefix sum: up the tree and down again, with two messages a member on average.
void scan(Schedule& plan, void* prefix) {
  const Arguments& call = plan.arguments();
  const int rank = plan.rank();
  const int span = (rank + 1) & -(rank + 1);  // how many ranks end at ours in the tree
  void* incoming = rank > 0 ? plan.scratch_vector() : nullptr;
  const auto add_from = [&](int source) {
    plan.receive(call.elements(incoming), source);
    plan.end_round();
    plan.combine(incoming, prefix);
  };
  plan.copy(call.elements(call.input), call.elements(prefix));
  for (int width = 1; width < span; width *= 2) add_from(rank - width);
  if (rank + span < plan.size()) plan.send(call.elements(prefix), rank + span);
  if (rank >= span) add_from(rank - span);
  for (int width = span / 2; width > 0; width /= 2) {
    if (rank + width < plan.size()) plan.send(call.elements(prefix), rank + width);
  }
}

void exscan(Schedule& plan) {
  const Arguments& call = plan.arguments();
  void* inclusive = plan.scratch_vector();
  scan(plan, inclusive);
  if (plan.rank() > 0) plan.receive(call.elements(call.output), plan.rank() - 1);
  if (plan.rank() + 1 < plan.size()) plan.send(call.elements(inclusive), plan.rank() + 1);
}

}  // namespace

void plan_among_heads(Schedule& plan, void* vector) {
  const Arguments& call = plan.arguments();
  const Circle heads = Circle::heads(plan, 0);
  if (heads.size == 1) return;
  if (call.kind == Kind::barrier) return plan_barrier(plan, heads, vector);
  if (std::has_single_bit(static_cast<unsigned>(heads.size)))
    return allreduce_doubling(plan, heads, vector);
  const void* result = reduce_over(plan, heads, vector);
  if (heads.own == 0) plan.copy(call.elements(result), call.elements(vector));
  broadcast_tree(plan, heads, call.elements(vector), 0);
}

void plan_collective(Schedule& plan) {
  const Arguments& call = plan.arguments();
  switch (call.kind) {
    case Kind::bcast: return broadcast(plan, call.receive[0], call.root);
    case Kind::gather: return gather(plan, call.send[0], call.receive, call.root);
    case Kind::scatter:
      return scatter(
          plan, [&](int member) { return call.send[member]; }, call.receive[0], call.root);
    case Kind::allgather: return allgather(plan, call.send[0], call.receive);
    case Kind::alltoall: return alltoall(plan, call.send, call.receive);
    case Kind::neighbors: return exchange_with_neighbors(plan, call.send, call.receive);
    case Kind::reduce: return reduce(plan, call.root);
    case Kind::barrier:
    case Kind::allreduce: return allreduce(plan);
    case Kind::reduce_scatter: return reduce_scatter(plan);
    case Kind::scan: return scan(plan, call.output);
    case Kind::exscan: return exscan(plan);
  }
}

}  // namespace vmpi

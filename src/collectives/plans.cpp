// The collectives as messages. The trees pair neighbours in rank order, so where ranks are placed
// in blocks, few of their edges leave a worker or a process.
#include "collectives/plans.hpp"

#include <algorithm>
#include <bit>

namespace vmpi {
namespace {

using Kind = Arguments::Kind;

// Recursive halving over aligned blocks of ranks, which stay subtrees whoever the root is.
void broadcast_tree(Schedule& plan, const Buffer& data, int root) {
  const int size = plan.size();
  const int rank = plan.rank();
  // Going down, `holder` is the one rank with the data in the block of `width` that we are in.
  int holder = root;
  for (int width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) / 2; width > 0;
       width /= 2) {
    const int other_half = (holder ^ width) & -width;
    if (other_half >= size) continue;
    if (rank == holder) plan.send(data, other_half);
    if ((rank & -width) != other_half) continue;
    if (rank == other_half) {
      plan.receive(data, holder);
      plan.end_round();
    }
    holder = other_half;
  }
}

// Everybody copies from the root, whose data then stays in the caches (smp/bcast).
void broadcast_flat(Schedule& plan, const Buffer& data, int root) {
  if (plan.rank() != root) return plan.receive(data, root);
  for (int step = 1; step < plan.size(); ++step) plan.send(data, (root + step) % plan.size());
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
  if (plan.size() <= 2 || total >= large_block * plan.size())
    return allgather_ring(plan, mine, all);
  gather(plan, mine, all, 0);
  plan.end_round();
  if (all.uniform()) return broadcast_tree(plan, all.joined(plan.size()), 0);

  std::byte* packed = plan.scratch(total);
  const auto for_each_block = [&](auto visit) {
    std::int64_t offset = 0;
    for (int member = 0; member < plan.size(); offset += all[member++].bytes) {
      visit(all[member], Buffer::contiguous(packed + offset, all[member].bytes));
    }
  };
  if (plan.rank() == 0)
    for_each_block([&](Buffer block, Buffer place) { plan.copy(block, place); });
  broadcast_tree(plan, Buffer::contiguous(packed, total), 0);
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

// Visits our children in the tree that pairs (0, 1), (2, 3)..., then those pairs, and so on.
// Returns our parent, or -1 at rank 0.
template <typename Visit>
int climb(const Schedule& plan, Visit visit_child) {
  for (int width = 1; width < plan.size(); width *= 2) {
    if ((plan.rank() & width) != 0) return plan.rank() - width;
    if (plan.rank() + width < plan.size()) visit_child(plan.rank() + width);
  }
  return -1;
}

void barrier(Schedule& plan) {
  const int parent = climb(plan, [&](int child) { plan.receive({}, child); });
  plan.end_round();
  if (parent >= 0) plan.send({}, parent);
  broadcast_tree(plan, {}, 0);
}

// The tree fixes the order of operations, so the bits depend on the member count alone. Returns
// where the result is at rank 0.
const void* reduce_to_first(Schedule& plan) {
  const Arguments& call = plan.arguments();
  const void* partial = call.input;
  void* incoming = nullptr;
  void* spare = nullptr;
  const int parent = climb(plan, [&](int child) {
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

void reduce(Schedule& plan, int root) {
  const Arguments& call = plan.arguments();
  const Buffer result = call.elements(reduce_to_first(plan));
  if (plan.rank() == 0 && root == 0) return plan.copy(result, call.elements(call.output));
  if (plan.rank() == 0) plan.send(result, root);
  if (plan.rank() == root) plan.receive(call.elements(call.output), 0);
}

void allreduce(Schedule& plan) {
  const Arguments& call = plan.arguments();
  const Buffer result = call.elements(reduce_to_first(plan));
  if (plan.rank() == 0) plan.copy(result, call.elements(call.output));
  broadcast_tree(plan, call.elements(call.output), 0);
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

void plan_collective(Schedule& plan, bool one_process) {
  const Arguments& call = plan.arguments();
  switch (call.kind) {
    case Kind::barrier: return barrier(plan);
    case Kind::bcast:
      if (one_process && call.receive[0].bytes > Endpoint::eager_limit) {
        return broadcast_flat(plan, call.receive[0], call.root);
      }
      return broadcast_tree(plan, call.receive[0], call.root);
    case Kind::gather: return gather(plan, call.send[0], call.receive, call.root);
    case Kind::scatter:
      return scatter(
          plan, [&](int member) { return call.send[member]; }, call.receive[0], call.root);
    case Kind::allgather: return allgather(plan, call.send[0], call.receive);
    case Kind::alltoall: return alltoall(plan, call.send, call.receive);
    case Kind::reduce: return reduce(plan, call.root);
    case Kind::allreduce: return allreduce(plan);
    case Kind::reduce_scatter: return reduce_scatter(plan);
    case Kind::scan: return scan(plan, call.output);
    case Kind::exscan: return exscan(plan);
  }
}

}  // namespace vmpi

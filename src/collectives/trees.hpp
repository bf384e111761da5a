// The binomial tree over some of a communicator's members. It pairs neighbours (0, 1), (2, 3) and
// so on, then those pairs, so aligned blocks of ranks, which share a worker, are its subtrees.
#pragma once

#include <bit>
#include <span>

#include "collectives/schedule.hpp"

namespace vmpi {

/// The members that take part in one level of a collective, in rank order.
struct Circle {
  static Circle everyone(const Schedule& plan) { return {{}, plan.size(), plan.rank()}; }

  /// The members in our process.
  static Circle cluster_of(const Schedule& plan) {
    const Clusters& clusters = plan.clusters();
    if (clusters.count() == 1) return everyone(plan);
    const std::span members = clusters.members(clusters.of(plan.rank()));
    return {members, static_cast<int>(members.size()), clusters.place_of(plan.rank())};
  }

  /// One member for each cluster: `root` for its own, and the first for the others.
  static Circle heads(const Schedule& plan, int root) {
    const Clusters& clusters = plan.clusters();
    return {clusters.firsts(), clusters.count(), clusters.of(plan.rank()), clusters.of(root), root};
  }

  int operator[](int index) const {
    return index == root_index ? root : listed.empty() ? index : listed[index];
  }

  std::span<const int> listed;  ///< empty for all
  int size = 0;
  int own = 0;  ///< our index, or our cluster's
  int root_index = -1;
  int root = 0;
};

/// Visits our children, nearest first, and returns our parent; -1 for the circle's first member.
template <typename Visit>
int climb_tree(const Circle& circle, Visit visit_child) {
  for (int width = 1; width < circle.size; width *= 2) {
    if ((circle.own & width) != 0) return circle[circle.own - width];
    if (circle.own + width < circle.size) visit_child(circle[circle.own + width]);
  }
  return -1;
}

/// Recursive halving from the member at index `holder`: whoever has the data in a block sends it
/// to the first member of the block's other half.
inline void broadcast_tree(Schedule& plan, const Circle& circle, const Buffer& data, int holder) {
  for (int width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(circle.size))) / 2;
       width > 0; width /= 2) {
    const int other_half = (holder ^ width) & -width;
    if (other_half >= circle.size) continue;
    if (circle.own == holder) plan.send(data, circle[other_half]);
    if ((circle.own & -width) != other_half) continue;
    if (circle.own == other_half) {
      plan.receive(data, circle[holder]);
      plan.end_round();
    }
    holder = other_half;
  }
}

}  // namespace vmpi

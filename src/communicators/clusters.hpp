#pragma once

#include <span>
#include <vector>

#include "communicators/group.hpp"

namespace vmpi {

class Scheduler;

/// A group's members, clustered by the process that the mapping gave them. Every process works out
/// the same clusters, numbered in the order of their first members. Collectives use them to save
/// messages, and would be right with any others.
class Clusters {
 public:
  Clusters(const Scheduler& scheduler, const Group& group);

  [[nodiscard]] int count() const { return static_cast<int>(firsts_.size()); }
  [[nodiscard]] int of(int member) const { return cluster_of_.empty() ? 0 : cluster_of_[member]; }
  [[nodiscard]] std::span<const int> firsts() const { return firsts_; }

  /// In rank order. Only if there are several clusters.
  [[nodiscard]] std::span<const int> members(int cluster) const { return members_[cluster]; }

  /// A member's index in its cluster.
  [[nodiscard]] int place_of(int member) const;

  /// How many members this process has.
  [[nodiscard]] int local_size() const { return local_size_; }

  /// Whether each cluster is a run of consecutive ranks.
  [[nodiscard]] bool contiguous() const { return contiguous_; }

  /// Whether, besides, they are the subtrees at one level of the binomial tree.
  [[nodiscard]] bool aligned() const { return aligned_; }

 private:
  std::vector<int> firsts_{0};
  std::vector<int> cluster_of_;
  std::vector<std::vector<int>> members_;
  int local_size_;
  bool contiguous_ = true;
  bool aligned_ = true;
};

}  // namespace vmpi

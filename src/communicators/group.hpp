#pragma once

#include <memory>
#include <vector>

namespace vmpi {

/// An ordered set of world ranks. It never changes, so the ranks of a process share it. An
/// arithmetic progression takes constant space, however it was made.
class Group {
 public:
  Group(int first, int stride, int size) : first_(first), stride_(stride), size_(size) {}

  /// `members` must be distinct.
  explicit Group(std::vector<int> members);

  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] int world_rank(int member) const {
    return listed_.empty() ? first_ + member * stride_ : listed_[member];
  }

  /// MPI_UNDEFINED if it is not a member. Logarithmic time.
  [[nodiscard]] int rank_of(int world_rank) const;

  /// The same members in the same order.
  bool operator==(const Group& other) const;

 private:
  friend class Communicator;

  int first_ = 0;
  int stride_ = 1;
  int size_ = 0;
  std::vector<int> listed_;
  std::vector<int> by_world_rank_;  // the indices of `listed_`, sorted by their values
};

using SharedGroup = std::shared_ptr<const Group>;

}  // namespace vmpi

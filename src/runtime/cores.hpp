// The cores that this job may use. The only module that knows hwloc.
#pragma once

#include <memory>

namespace vmpi {

class Cores {
 public:
  /// Looks at the calling thread's CPU set and the cgroup's CPU quota.
  Cores();
  ~Cores();

  /// Physical cores in the CPU set, or fewer if the quota pays for fewer. At least one.
  [[nodiscard]] int count() const { return count_; }

  /// Keeps only the `index`th of `shares` runs of the cores, and binds the calling thread to that.
  /// Returns false, and leaves the CPU set whole, if there are too few cores to go round.
  bool keep_share(int index, int shares);

  /// Hardware threads in the CPU set.
  [[nodiscard]] int hardware_threads() const;

  /// Binds the calling thread to the `index`th of `workers` equal shares of the CPU set.
  void bind(int index, int workers) const;

  /// Gives the calling thread the whole CPU set again.
  void unbind() const;

 private:
  struct Topology;
  std::unique_ptr<Topology> topology_;
  int count_ = 1;
};

}  // namespace vmpi

#pragma once

#include "onesided/peers.hpp"
#include "onesided/regions.hpp"

namespace vmpi::onesided {

/// Serves other processes' accesses to one member's memory. The member's worker does this whenever
/// it polls, so the member need not be in MPI.
class Target {
 public:
  Target(Peers& peers, Regions& regions, const Region& region)
      : peers_(peers), regions_(regions), region_(region) {}
  ~Target();

  /// False if a fragment with its number is waiting already.
  bool accept(Worker& here, const Fragment& fragment);

  /// False if it is outside the window, which its origin had checked.
  bool accept(Worker& here, Place from, const BulkRecord& bulk);

 private:
  void serve(Worker& here, const Fragment& fragment);
  [[nodiscard]] bool holds(const Fragment& fragment) const;
  void update(Worker& here, const Fragment& fragment, const Buffer& result);

  Peers& peers_;
  Regions& regions_;
  const Region& region_;
};

}  // namespace vmpi::onesided

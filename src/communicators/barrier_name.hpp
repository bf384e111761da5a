#pragma once

#include <algorithm>
#include <climits>

namespace vmpi {

/// What some members have called a barrier: the range of the ids that they gave.
struct BarrierName {
  static constexpr BarrierName of(int id) { return {id, id}; }
  static constexpr BarrierName forced_mismatch() { return {INT_MIN, INT_MAX}; }

  [[nodiscard]] constexpr bool anonymous() const { return lowest > highest; }
  [[nodiscard]] constexpr bool mismatched() const { return lowest < highest; }
  bool operator==(const BarrierName&) const = default;

  // Anonymous, the empty range.
  int lowest = INT_MAX;
  int highest = INT_MIN;
};

/// The one rule for ids. Order does not matter, and nor does hearing of a member twice, as happens
/// in dissemination.
constexpr BarrierName merge(BarrierName one, BarrierName other) {
  return {std::min(one.lowest, other.lowest), std::max(one.highest, other.highest)};
}

}  // namespace vmpi

#pragma once

#include <set>
#include <utility>

#include "onesided/access.hpp"
#include "support/spin_lock.hpp"

namespace vmpi::onesided {

/// The memory that one member has attached to a dynamic window. Any worker may use it.
class Attachments {
 public:
  /// False if it overlaps memory that is attached already.
  bool attach(Span span);

  /// False if nothing was attached at that address.
  bool detach(std::int64_t begin);

  /// Whether every byte is attached, in one piece or in several that adjoin.
  [[nodiscard]] bool cover(Span span) const;

 private:
  mutable SpinLock lock_;
  std::multiset<std::pair<std::int64_t, std::int64_t>> spans_;  // only empty ones can be alike
};

}  // namespace vmpi::onesided

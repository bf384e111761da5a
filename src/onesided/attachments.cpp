#include "onesided/attachments.hpp"

#include <iterator>
#include <mutex>

namespace vmpi::onesided {

bool Attachments::attach(Span span) {
  const std::lock_guard guard(lock_);
  const auto next = spans_.lower_bound({span.begin, span.end});
  if (next != spans_.end() && next->first < span.end) return false;
  if (next != spans_.begin() && std::prev(next)->second > span.begin) return false;
  spans_.emplace_hint(next, span.begin, span.end);
  return true;
}

bool Attachments::detach(std::int64_t begin) {
  const std::lock_guard guard(lock_);
  const auto found = spans_.lower_bound({begin, begin});
  if (found == spans_.end() || found->first != begin) return false;
  spans_.erase(found);
  return true;
}

bool Attachments::cover(Span span) const {
  const std::lock_guard guard(lock_);
  auto piece = spans_.upper_bound({span.begin, INT64_MAX});
  if (piece == spans_.begin()) return false;
  for (--piece; piece != spans_.end() && piece->first <= span.begin; ++piece) {
    if (piece->second >= span.end) return true;
    span.begin = std::max(span.begin, piece->second);
  }
  return false;
}

}  // namespace vmpi::onesided

#include "launcher/job/stall_detector.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace vmpi::launcher {

std::optional<order::TakeCensus> StallDetector::next_census(const report::Census& own, Time now) {
  if (answers_due_ > 0) return {};
  const Sum current{own.stalled, own.records_sent, own.records_read};
  if (std::exchange(own_, current) != current || !current.stalled) {
    pause_ = shortest_pause;
    next_ = now;
    return {};
  }
  if (!quiet_ && now < next_) return {};
  next_ = now + pause_;
  pause_ = std::min(2 * pause_, longest_pause);
  answers_due_ = process_count_;
  sum_ = {};
  waits_.clear();
  return order::TakeCensus{.with_waits = quiet_.has_value()};
}

std::optional<std::vector<Wait>> StallDetector::count(report::Census census) {
  sum_ = {sum_.stalled && census.stalled, sum_.sent + census.records_sent,
          sum_.read + census.records_read};
  std::ranges::move(census.waits, std::back_inserter(waits_));
  if (--answers_due_ != 0) return {};
  if (quiet_) {
    if (std::exchange(quiet_, std::nullopt) == sum_) return std::move(waits_);
  } else if (sum_.stalled && sum_.sent == sum_.read) {
    quiet_ = sum_;
  }
  return {};
}

}  // namespace vmpi::launcher

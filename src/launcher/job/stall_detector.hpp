#pragma once

#include <optional>
#include <vector>

#include "launcher/job/messages.hpp"
#include "support/clock.hpp"

namespace vmpi::launcher {

/// Finds out whether no rank of any process can ever run again.
///
/// Only a record can wake a stalled process. So if two censuses in a row find every process stalled
/// with the same counts, all were stalled at one moment between the two; and if as many records
/// were read as sent, none was under way at that moment.
class StallDetector {
 public:
  explicit StallDetector(int process_count) : process_count_(process_count) {}

  /// Call this now and then with this process's own census. A census of the job is only worth
  /// taking while that stays stalled and unchanged, and ever less often.
  std::optional<order::TakeCensus> next_census(const report::Census& own, Time now);

  /// Takes an answer. Returns what every rank waits for if that completes the proof.
  std::optional<std::vector<Wait>> count(report::Census census);

 private:
  /// Counts only grow, so equal sums mean equal counts in every process.
  struct Sum {
    bool stalled = true;
    std::uint64_t sent = 0;
    std::uint64_t read = 0;
    bool operator==(const Sum&) const = default;
  };
  static constexpr Duration shortest_pause = std::chrono::milliseconds(100);
  static constexpr Duration longest_pause = std::chrono::seconds(2);

  int process_count_;
  int answers_due_ = 0;
  Sum own_{.stalled = false};
  Sum sum_;
  std::optional<Sum> quiet_;  // the last census, if it found nothing under way
  std::vector<Wait> waits_;
  Duration pause_ = shortest_pause;
  Time next_;
};

}  // namespace vmpi::launcher

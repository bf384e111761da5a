#include "launcher/job/stall_detector.hpp"

#include <doctest/doctest.h>

namespace vmpi::launcher {
namespace {

using report::Census;

/// A job of two processes, the first of which stays stalled, having sent 3 records and read 2.
struct Job {
  /// Whether a census in which the second process answers thus proves a stall.
  bool proves(const Census& other) {
    while (!detector.next_census(own, now)) now += std::chrono::milliseconds(100);
    CHECK_FALSE(detector.count(own));
    return detector.count(other).has_value();
  }

  StallDetector detector{2};
  Census own{true, 3, 2, {}};
  Time now;
};

TEST_CASE("two equal censuses with nothing in flight prove a stall") {
  Job job;
  CHECK_FALSE(job.proves({true, 2, 3, {}}));
  CHECK(job.proves({true, 2, 3, {}}));
}

TEST_CASE("a record in flight or a running process never does") {
  Job job;
  for (int round = 0; round < 4; ++round) CHECK_FALSE(job.proves({true, 2, 2, {}}));
  for (int round = 0; round < 4; ++round) CHECK_FALSE(job.proves({false, 2, 3, {}}));
}

TEST_CASE("nor do censuses that each balance, with traffic between them") {
  Job job;
  for (std::uint64_t more = 0; more < 6; ++more) {
    CHECK_FALSE(job.proves({true, 2 + more, 3 + more, {}}));
  }
}

TEST_CASE("no census is taken while the first process runs or talks") {
  StallDetector detector(2);
  for (std::uint64_t sent = 0; sent < 4; ++sent) {
    CHECK_FALSE(detector.next_census({true, sent, 0, {}}, Time()));
  }
  for (int round = 0; round < 4; ++round) CHECK_FALSE(detector.next_census({}, Time()));
}

}  // namespace
}  // namespace vmpi::launcher

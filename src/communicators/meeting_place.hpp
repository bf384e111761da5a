#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/scheduler.hpp"
#include "support/list.hpp"
#include "support/prefetch.hpp"

namespace vmpi {

/// A member's part in a meeting.
class Attendee {
 public:
  struct Outcome {
    /// False, and nothing was concluded, if the members came for different purposes.
    bool agreed = false;
    /// The start of the board, which comes with the news and so saves other cores a cache miss.
    std::array<std::byte, 32> excerpt{};
  };

  /// Called on one attendee, when all have come and none has left.
  virtual void conclude() = 0;

  /// Called on each attendee's worker when the meeting is over.
  virtual void dismiss(Worker& here, const Outcome& outcome) = 0;

  Link<Attendee> attendee_link;

 protected:
  ~Attendee() = default;
};

/// Where the members of a communicator that are in one process wait for each other.
///
/// Arrivals are counted at their worker's desk without atomics, and a desk reports to the shared
/// tally when every member on that worker has come. A meeting is over when the tally covers all
/// members, so it does not matter who is where, or how many reports that takes. A member attends
/// one meeting at a time and does not move during it, so no more than two are ever open; `turn`
/// says which of the two is meant.
class MeetingPlace {
 public:
  MeetingPlace(const Scheduler& scheduler, int members);

  [[nodiscard]] int members() const { return static_cast<int>(members_); }

  /// Memory that members may write before a meeting, and read until they attend the next.
  [[nodiscard]] std::byte* board(int turn) const { return boards_.get() + turn * board_size_; }
  [[nodiscard]] std::int64_t board_size() const { return board_size_; }

  [[nodiscard]] bool has_room(std::int64_t bytes_each) const {
    return bytes_each <= board_size_ && bytes_each * members() <= board_size_;
  }

  /// Where two members may find each other before a meeting. All are null between meetings.
  [[nodiscard]] std::atomic<Attendee*>& junction(int index) { return junctions_[index]; }

  /// Starts the cache miss of a report, so that it overlaps those of earlier stores.
  void expect_report(const Worker& here, int turn) const {
    const Desk& desk = desks_[here.index()];
    if (desk.queues[turn].arrived + 1 >= desk.residents) prefetch_to_write(&tallies_[turn]);
  }

  /// A member is now on this worker, or no longer.
  void add_resident(Worker& here) { ++desks_[here.index()].residents; }
  void remove_resident(Worker& here);

  /// `purpose` must be the same for all members.
  void attend(Worker& here, int turn, std::uint64_t purpose, Attendee& attendee) {
    Desk& desk = desks_[here.index()];
    Queue& queue = desk.queues[turn];
    queue.attendees.push(attendee);
    queue.token = token_of(purpose);
    queue.unreported += queue.token;
    if (++queue.arrived >= desk.residents) report(here, turn);
  }

 private:
  // A token is a count of one in the low bits and a hash of the purpose above. Their sum tells
  // both how many have come and whether they agree.
  static constexpr int count_bits = 28;
  static std::uint64_t token_of(std::uint64_t purpose) {
    const std::uint64_t product = purpose * 0x9e3779b97f4a7c15U;
    return ((product ^ product >> 29) * 0xbf58476d1ce4e5b9U) >> count_bits << count_bits | 1;
  }

  struct Queue {
    List<Attendee, &Attendee::attendee_link> attendees;
    std::uint64_t token = 0;
    std::uint64_t unreported = 0;
    int arrived = 0;
  };

  struct alignas(128) Desk {
    int residents = 0;
    std::array<Queue, 2> queues;
  };

  struct alignas(128) Tally {
    std::atomic<std::uint64_t> sum{0};
    std::array<std::atomic<std::uint64_t>, Layout::max_workers / 64> reporters{};
  };

  struct Notice;
  static void on_notice(Worker& here, std::byte* body);

  void report(Worker& here, int turn);
  void close(Worker& here, int turn, bool agreed);
  void dismiss(Worker& here, int turn, const Attendee::Outcome& outcome);

  alignas(128) std::uint64_t members_;
  std::vector<Desk> desks_;
  std::vector<std::atomic<Attendee*>> junctions_;
  std::int64_t board_size_;
  std::unique_ptr<std::byte[]> boards_;
  std::array<Tally, 2> tallies_;
};

}  // namespace vmpi

#include "communicators/meeting_place.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

namespace vmpi {
namespace {

/// Enough that, when blocks are too large for the board, the cost of each one's handling is small.
constexpr std::int64_t board_per_member = 256;
constexpr std::int64_t smallest_board = 4096;

}  // namespace

struct MeetingPlace::Notice {
  MeetingPlace* place;  // alive, because members are waiting in it
  int turn;
  Attendee::Outcome outcome;
};

MeetingPlace::MeetingPlace(const Scheduler& scheduler, int members)
    : members_(members),
      desks_(scheduler.worker_count()),
      junctions_(members),
      board_size_(std::max(members * board_per_member, smallest_board)),
      boards_(std::make_unique_for_overwrite<std::byte[]>(2 * board_size_)) {}

void MeetingPlace::remove_resident(Worker& here) {
  Desk& desk = desks_[here.index()];
  --desk.residents;
  for (int turn = 0; turn < 2; ++turn) {
    const Queue& queue = desk.queues[turn];
    if (queue.unreported != 0 && queue.arrived >= desk.residents) report(here, turn);
  }
}

void MeetingPlace::report(Worker& here, int turn) {
  Queue& queue = desks_[here.index()].queues[turn];
  Tally& tally = tallies_[turn];
  const std::uint64_t tokens = std::exchange(queue.unreported, 0);
  tally.reporters[here.index() / 64].fetch_or(std::uint64_t{1} << here.index() % 64,
                                              std::memory_order_relaxed);
  // Unconditional: g++ 12.2 miscompiles an atomic sum that shares a variable with its operand.
  const std::uint64_t sum = tally.sum += tokens;
  if (sum % (std::uint64_t{1} << count_bits) == members_)
    close(here, turn, sum == members_ * queue.token);
}

void MeetingPlace::close(Worker& here, int turn, bool agreed) {
  if (agreed) {
    desks_[here.index()].queues[turn].attendees.first()->conclude();
  } else {
    for (auto& junction : junctions_) junction.store(nullptr, std::memory_order_relaxed);
  }

  Attendee::Outcome outcome{agreed};
  std::memcpy(outcome.excerpt.data(), board(turn), outcome.excerpt.size());

  // Nobody can use this tally again until this worker's attendees have come to the next meeting.
  Tally& tally = tallies_[turn];
  tally.sum.store(0, std::memory_order_relaxed);
  for (std::size_t word = 0; word * 64 < desks_.size(); ++word) {
    std::uint64_t reporters = tally.reporters[word].load(std::memory_order_relaxed);
    tally.reporters[word].store(0, std::memory_order_relaxed);
    for (; reporters != 0; reporters &= reporters - 1) {
      Worker& there =
          here.scheduler().worker(static_cast<int>(word * 64) + std::countr_zero(reporters));
      if (&there == &here) continue;
      here.send(there, on_notice, sizeof(Notice), [&](std::byte* body) {
        new (body) Notice{this, turn, outcome};
      });
    }
  }
  dismiss(here, turn, outcome);
}

void MeetingPlace::on_notice(Worker& here, std::byte* body) {
  const Notice& notice = *reinterpret_cast<Notice*>(body);
  notice.place->dismiss(here, notice.turn, notice.outcome);
}

void MeetingPlace::dismiss(Worker& here, int turn, const Attendee::Outcome& outcome) {
  Queue& queue = desks_[here.index()].queues[turn];
  queue.arrived = 0;
  while (Attendee* attendee = queue.attendees.pop()) attendee->dismiss(here, outcome);
}

}  // namespace vmpi

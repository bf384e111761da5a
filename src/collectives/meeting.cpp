#include "collectives/meeting.hpp"

#include "collectives/plans.hpp"

namespace vmpi {
namespace {

/// All that members must agree on before they may trust the board or each other's arguments.
std::uint64_t purpose_of(const Arguments& call) {
  auto bytes = static_cast<std::uint64_t>(call.receive.uniform() ? call.receive[0].bytes : -1);
  if (call.count != 0)
    bytes = call.count * call.reducer.type().size() +
            address_of(reinterpret_cast<void*>(call.reducer.kernel())) * 31;
  return (bytes * 0x100000001b3U + call.root) << 4 | static_cast<unsigned>(call.kind);
}

}  // namespace

void Meeting::start(Worker& here) {
  Seat& seat = communicator_.seat;
  communicator_.endpoint().rank().pin();
  snapshot();
  if (std::exchange(seat.taken, true)) return seat.waiting.push(*this);
  run(here);
}

void Meeting::run(Worker& here) {
  if (stage_ == Stage::queued) {
    stage_ = Stage::first;
    board_ = communicator_.meeting_place()->board(communicator_.seat.turn);
    if (agenda_.before != nullptr) agenda_.before(*this);
    if (agenda_.visits) reinterpret_cast<const Arguments**>(board_)[rank()] = &arguments_;
    return attend(here);
  }
  if (stage_ != Stage::abroad && outcome_.error == MPI_ERR_NOT_SAME) return leave(here);
  const bool alone = attendees() == size();
  if (!alone && stage_ != Stage::second) [[unlikely]] return go_abroad(here);
  if (stage_ == (alone ? Stage::first : Stage::second) && agenda_.after != nullptr) agenda_.after(*this);
  if (stage_ == Stage::second || !agenda_.visits) return leave(here);
  stage_ = Stage::second;
  attend(here);
}

void Meeting::go_abroad(Worker& here) {
  if (stage_ == Stage::first) {
    // The first board may be overwritten as soon as anybody has left the second meeting.
    const std::byte* local_result = board_;
    board_ = communicator_.meeting_place()->board(communicator_.seat.turn);
    if (place() == 0) {
      if (arguments_.count != 0) transfer(arguments_.elements(local_result), arguments_.elements(board_));
      plan_among_heads(*this, board_);
    }
    stage_ = Stage::abroad;
  }
  if (!advance(here)) return;
  stage_ = Stage::second;
  attend(here);
}

inline void Meeting::attend(Worker& here) {
  communicator_.arrive(here);  // another of the rank's threads may be here before the rank itself
  const int turn = std::exchange(communicator_.seat.turn, communicator_.seat.turn ^ 1);
  communicator_.meeting_place()->attend(here, turn, purpose_of(arguments_), *this);
}

void Meeting::conclude() {
  if (stage_ == Stage::first && agenda_.conclude != nullptr) agenda_.conclude(*this);
}

void Meeting::dismiss(Worker& here, bool agreed) {
  if (!agreed) outcome_.error = MPI_ERR_NOT_SAME;
  here.add_task(*this);
}

inline void Meeting::leave(Worker& here) {
  Seat& seat = communicator_.seat;
  if (Task* next = seat.waiting.pop()) {
    here.add_task(*next);
  } else {
    seat.taken = false;
  }
  communicator_.endpoint().rank().unpin();
  finish(here);
}

void Meeting::copy_input() {
  void* input = scratch_vector();
  transfer(arguments_.elements(arguments_.input), arguments_.elements(input));
  arguments_.input = input;
}

}  // namespace vmpi

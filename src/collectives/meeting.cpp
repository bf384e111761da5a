#include "collectives/meeting.hpp"

#include "collectives/plans.hpp"

namespace vmpi {

std::uint64_t Meeting::purpose() const {
  const Arguments& call = arguments_;
  std::int64_t bytes = call.receive.uniform() ? call.receive[0].bytes : -1;
  if (call.word) bytes = -2;
  if (call.count != 0) bytes = call.count * call.reducer.type().size();
  return purpose_of(call.kind, bytes, call.reducer.kernel(), call.root);
}

void Meeting::start(Worker& here) {
  Seat& seat = communicator_.seat;
  communicator_.endpoint().rank().pin();
  snapshot();
  if (std::exchange(seat.taken, true)) return seat.waiting.push(*this);
  run(here);
}

void Meeting::run(Worker& here) {
  if (stage_ == Stage::queued) {
    board_ = communicator_.meeting_place()->board(communicator_.seat.turn);
    if (agenda_.before != nullptr) agenda_.before(*this);
    if (agenda_.visits) reinterpret_cast<const Arguments**>(board_)[rank()] = &arguments_;
    return attend(here, Stage::first);
  }
  if (outcome_.error == MPI_ERR_NOT_SAME) {
    if (vector != nullptr) std::exchange(vector, nullptr)->release(pool());
    return leave(here);
  }
  const bool alone = attendees() == size();
  if (!alone && stage_ != Stage::second) return go_abroad(here);

  if (stage_ == Stage::first || !alone) {
    if (agenda_.after != nullptr) agenda_.after(*this);
    if (agenda_.visits) return attend(here, Stage::second);
  }
  leave(here);
}

void Meeting::go_abroad(Worker& here) {
  if (stage_ == Stage::first) {
    // The first board may be overwritten as soon as anybody has left the second meeting.
    const std::byte* local_result = board_;
    board_ = communicator_.meeting_place()->board(communicator_.seat.turn);
    if (place() == 0) {
      if (arguments_.count != 0)
        transfer(arguments_.elements(local_result), arguments_.elements(board_));
      plan_among_heads(*this, board_);
    }
    stage_ = Stage::abroad;
  }
  if (advance(here)) attend(here, Stage::second);
}

inline void Meeting::attend(Worker& here, Stage stage) {
  stage_ = stage;
  communicator_.attend(here, purpose(), *this);
}

void Meeting::conclude() {
  if (stage_ == Stage::first && agenda_.conclude != nullptr) agenda_.conclude(*this);
}

void Meeting::dismiss(Worker& here, const Outcome& outcome) {
  if (!outcome.agreed) outcome_.error = MPI_ERR_NOT_SAME;
  here.add_task(*this);
}

inline void Meeting::leave(Worker& here) {
  communicator_.seat.give_up(here);
  communicator_.endpoint().rank().unpin();
  finish(here);
}

void Meeting::collect() {
  if (vector == nullptr || arguments_.word) return;
  transfer(arguments_.elements(vector->data()), arguments_.elements(arguments_.output));
  std::exchange(vector, nullptr)->release(pool());
}

void Meeting::copy_input() {
  void* input = scratch_vector();
  transfer(arguments_.elements(arguments_.input), arguments_.elements(input));
  arguments_.input = input;
}

}  // namespace vmpi

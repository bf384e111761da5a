#pragma once

#include <cstdint>

#include "collectives/in_memory.hpp"
#include "communicators/communicator.hpp"

namespace vmpi {

/// A blocking barrier or small allreduce among members that are all in this process. It is the same
/// meeting as a Meeting would attend, and members may mix the two, but it needs no request and no
/// task, which halves its cost (smp/barrier, smp/allreduce). A rank has one.
class Huddle final : public Attendee {
 public:
  /// Each returns false, having done nothing, if the call is not of this kind. Otherwise the
  /// running fiber is woken when it is `over`.
  bool try_barrier(Worker& here, Communicator& communicator) {
    if (!available(communicator)) return false;
    bytes_ = 0;
    communicator.meeting_place()->expect_report(here, communicator.seat.turn);
    attend(here, communicator, purpose_of(Arguments::Kind::barrier, 0, nullptr, 0));
    return true;
  }

  bool try_allreduce(Worker& here, Communicator& communicator, const void* input, void* output,
                     std::int64_t count, const Datatype& type, Kernel kernel) {
    if (!available(communicator) || !type.dense() || count <= 0) return false;
    const MeetingPlace& place = *communicator.meeting_place();
    if (count > place.board_size() || !place.has_room(count * type.size())) return false;
    bytes_ = count * type.size();
    count_ = count;
    kernel_ = kernel;
    output_ = static_cast<std::byte*>(output);
    board_ = place.board(communicator.seat.turn);
    place.expect_report(here, communicator.seat.turn);
    copy_bytes(board_ + communicator.rank() * bytes_, static_cast<const std::byte*>(input), bytes_);
    attend(here, communicator, purpose_of(Arguments::Kind::allreduce, bytes_, kernel, 0));
    return true;
  }

  [[nodiscard]] bool over() const { return waiter_ == nullptr; }
  /// Frees it for the next call, once it is over. False if the members called different things.
  bool leave() {
    communicator_ = nullptr;
    return agreed_;
  }

  void conclude() override {
    if (bytes_ != 0) reduce_board(kernel_, board_, communicator_->size(), count_, bytes_);
  }

  void dismiss(Worker& here, const Outcome& outcome) override {
    agreed_ = outcome.agreed;
    if (bytes_ != 0 && agreed_) {
      copy_bytes(output_, bytes_ <= std::ssize(outcome.excerpt) ? outcome.excerpt.data() : board_,
                 bytes_);
    }
    communicator_->seat.give_up(here);
    waiter_->rank().unpin();
    std::exchange(waiter_, nullptr)->wake(here);
  }

 private:
  [[nodiscard]] bool available(const Communicator& communicator) const {
    const MeetingPlace* place = communicator.meeting_place();
    return place != nullptr && place->members() == communicator.size() &&
           !communicator.seat.taken && communicator_ == nullptr;
  }

  void attend(Worker& here, Communicator& communicator, std::uint64_t purpose) {
    communicator_ = &communicator;
    waiter_ = here.current();
    waiter_->rank().pin();
    communicator.next_collective_tag();
    communicator.seat.taken = true;
    communicator.attend(here, purpose, *this);
    here.run_tasks();
  }

  Communicator* communicator_ = nullptr;
  Fiber* waiter_ = nullptr;
  std::int64_t bytes_ = 0;
  std::byte* output_ = nullptr;
  bool agreed_ = true;
  std::byte* board_ = nullptr;
  std::int64_t count_ = 0;
  Kernel kernel_ = nullptr;
};

}  // namespace vmpi

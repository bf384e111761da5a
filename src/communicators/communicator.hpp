#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>

#include "communicators/barrier_name.hpp"
#include "communicators/team.hpp"
#include "matching/endpoint.hpp"
#include "matching/mailbox.hpp"

namespace vmpi {

class Topology;

/// What MPI_Errhandler names. With no function it is the predefined handler `handle`.
struct ErrorHandler : Counted {
  MPI_Errhandler handle = MPI_ERRHANDLER_NULL;
  MPI_Comm_errhandler_function* function = nullptr;
  bool for_windows = false;  ///< then it is really an MPI_Win_errhandler_function
  int handed_out = 0;        ///< copies of `handle` that the program has yet to free
};

/// A member's right to attend its team's meetings. One operation has it at a time, and the rest
/// wait in the order in which they started, which is the same at every member.
struct Seat {
  void give_up(Worker& here) {
    Task* next = waiting.pop();
    taken = next != nullptr;
    if (taken) here.add_task(*next);
  }
  int place = 0;  ///< among the members in this process
  int turn = 0;
  bool taken = false;
  List<Task, &Task::task_link> waiting;
};

/// A member's part in the named barriers of a communicator, of which one is under way at a time.
struct NamedBarrier {
  Request* request = nullptr;  ///< from the notify until a wait or a try has seen it complete
  BarrierName name;            ///< the member's own, and everybody's when the request is complete
  BarrierName result;          ///< of the last one
};

/// One rank's view of a communicator.
class Communicator final : public Mailbox {
 public:
  /// Opens it for messages.
  static Ref<Communicator> make(Worker& here, Endpoint& endpoint, std::shared_ptr<Team> team);
  ~Communicator() override;

  [[nodiscard]] const SharedGroup& group() const { return team_->group(); }

  [[nodiscard]] const Clusters& clusters() const { return team_->clusters(); }
  [[nodiscard]] BarrierMethod barrier_method() const { return team_->barrier_method(); }

  /// Null if no other member is in this process.
  [[nodiscard]] MeetingPlace* meeting_place() const { return meeting_place_; }

  /// Attends the next meeting, for whoever has the seat.
  void attend(Worker& here, std::uint64_t purpose, Attendee& attendee) {
    // Another of the rank's threads may be here before the rank itself has arrived.
    if (counted_on_ == nullptr) [[unlikely]]
      arrive(here);
    meeting_place_->attend(here, std::exchange(seat.turn, seat.turn ^ 1), purpose, attendee);
  }

  /// Every member draws the same tags, if it draws them for the same calls.
  int next_collective_tag() {
    return first_internal_tag + static_cast<int>(collectives_++ % tag_range);
  }
  int next_persistent_tag() {
    return first_internal_tag + static_cast<int>(tag_range + persistents_++ % tag_range);
  }

  /// A context for the next communicator that all members make from this one together.
  ContextId next_context() { return derive_context(context(), ++children_); }

  /// The same for one that only the members of `group` make.
  ContextId next_context(const Group& group, int tag);

  void leave(Worker& worker) override;
  void arrive(Worker& worker) override;

 private:
  Communicator(Endpoint& endpoint, std::shared_ptr<Team> team);

  static constexpr std::uint32_t tag_range = 1U << 29;

  MeetingPlace* meeting_place_;
  Worker* counted_on_ = nullptr;
  std::uint32_t collectives_ = 0;
  std::uint32_t persistents_ = 0;

 public:
  Seat seat;
  MPI_Comm handle = MPI_COMM_NULL;  ///< for a window's own communicator, the window's
  Ref<ErrorHandler> error_handler;  ///< null for MPI_ERRORS_ARE_FATAL
  std::string name;
  std::shared_ptr<const Topology> topology;
  NamedBarrier named_barrier;

 private:
  std::shared_ptr<Team> team_;
  std::uint64_t children_ = 0;
  FlatMap<std::uint64_t> subgroup_children_;
};

}  // namespace vmpi

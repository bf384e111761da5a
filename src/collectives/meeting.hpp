#pragma once

#include <cstddef>
#include <cstdint>

#include "collectives/collective.hpp"
#include "communicators/meeting_place.hpp"

namespace vmpi {

class Meeting;

/// What members do around one or two meetings. Any of the actions may be null.
struct Agenda {
  using Action = void (*)(Meeting& self);

  Action before = nullptr;    ///< each member, before it attends
  Action conclude = nullptr;  ///< one member, when all have come
  Action after = nullptr;     ///< each member, afterwards

  /// Whether `after` uses other members' buffers, so that all must meet again before they leave.
  bool visits = false;
};

/// A collective among members that share memory. They meet, and copy from and to each other.
class Meeting final : public Collective, public Attendee {
 public:
  Meeting(Communicator& communicator, Arguments&& arguments, const Agenda& agenda)
      : Collective(communicator, std::move(arguments), sizeof(Meeting)), agenda_(agenda) {}

  /// For data, or else the addresses of the members' arguments if the agenda visits.
  [[nodiscard]] std::byte* board() const { return board_; }

  /// In `after`, if the agenda visits.
  [[nodiscard]] const Arguments& arguments_of(int member) const {
    return *reinterpret_cast<const Arguments**>(board_)[member];
  }

  /// Reads the reduction's input from a copy from now on.
  void copy_input();

  void start(Worker& here) override;
  void run(Worker& here) override;
  void conclude() override;
  void dismiss(Worker& here, bool agreed) override;

 private:
  enum class Stage : std::uint8_t { queued, first, second };

  void attend(Worker& here);
  void leave(Worker& here);

  const Agenda& agenda_;
  std::byte* board_ = nullptr;
  Stage stage_ = Stage::queued;
};

}  // namespace vmpi

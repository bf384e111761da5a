#pragma once

#include <cstddef>
#include <cstdint>

#include "collectives/climb.hpp"
#include "collectives/schedule.hpp"
#include "communicators/meeting_place.hpp"

namespace vmpi {

class Meeting;

/// What members do around their meetings. Any of the actions may be null.
struct Agenda {
  using Action = void (*)(Meeting& self);

  Action before = nullptr;    ///< each member, before it attends
  Action conclude = nullptr;  ///< one member, when all have come
  Action after = nullptr;     ///< each member, afterwards

  /// Whether `after` uses other members' buffers, so that all must meet again before they leave.
  bool visits = false;
};

/// All that members must agree on before they may trust the board or each other's arguments.
inline std::uint64_t purpose_of(Arguments::Kind kind, std::int64_t bytes, Kernel kernel, int root) {
  const std::uint64_t operands = bytes + reinterpret_cast<std::uintptr_t>(kernel) * 31;
  return (operands * 0x100000001b3U + root) << 4 | static_cast<unsigned>(kind);
}

/// A collective among members that share memory. They meet, and copy from and to each other.
///
/// If there are members in other processes too, the cluster's first member then takes the steps of
/// its schedule with the other clusters' first members, and the cluster meets again for the result.
class Meeting final : public Schedule, public Attendee {
 public:
  Meeting(Communicator& communicator, Arguments&& arguments, int tag, Callbacks& callbacks,
          const Agenda& agenda)
      : Schedule(communicator, std::move(arguments), tag, callbacks, sizeof(Meeting)),
        agenda_(agenda) {}
  ~Meeting() override {
    if (vector != nullptr) vector->release(pool());
  }

  /// How many members meet, and which of them we are.
  [[nodiscard]] int attendees() const { return communicator_.meeting_place()->members(); }
  [[nodiscard]] int place() const { return communicator_.seat.place; }

  /// For data, or else the addresses of the members' arguments if the agenda visits.
  [[nodiscard]] std::byte* board() const { return board_; }

  /// In `after`, if the agenda visits.
  [[nodiscard]] const Arguments& arguments_of(int member) const {
    return *reinterpret_cast<const Arguments**>(board_)[member];
  }

  [[nodiscard]] std::uint64_t purpose() const;

  /// A partial result during the meeting. After it, the result, for `collect` to copy out.
  SharedVector* vector = nullptr;

  /// Reads the reduction's input from a copy from now on.
  void copy_input();

  [[nodiscard]] const std::byte* gathered_words() const override { return vector->data(); }
  void start(Worker& here) override;
  void run(Worker& here) override;
  void collect() override;
  void conclude() override;
  void dismiss(Worker& here, const Outcome& outcome) override;

 private:
  enum class Stage : std::uint8_t { queued, first, abroad, second };

  void attend(Worker& here, Stage stage);
  void go_abroad(Worker& here);
  void leave(Worker& here);

  const Agenda& agenda_;
  std::byte* board_ = nullptr;
  Stage stage_ = Stage::queued;
};

}  // namespace vmpi

#pragma once

#include <cstdint>

#include "collectives/collective.hpp"

namespace vmpi {

class Schedule;

/// A rank's schedules that use its own operators. Those are the program's code, so the schedules
/// wait here until the rank is in an MPI call.
class Callbacks {
 public:
  /// Whether any such schedule is running.
  [[nodiscard]] bool expected() const { return running_ != 0; }

  /// A schedule that is waiting for `call_operator` and then `run`, or null.
  Schedule* take_due();

  /// Whether several of the rank's threads may be in MPI at once.
  bool shared = false;

 private:
  friend class Schedule;

  List<Task, &Task::task_link> due_;
  int running_ = 0;
};

/// A collective as rounds of messages, which works wherever the members are. Workers advance it as
/// messages come, without running the rank.
class Schedule : public Collective {
 public:
  Schedule(Communicator& communicator, Arguments&& arguments, int tag, Callbacks& callbacks,
           std::size_t block_size = sizeof(Schedule))
      : Collective(communicator, std::move(arguments), block_size),
        tag_(tag),
        callbacks_(callbacks) {
    // A short operand would be combined with whatever the scratch memory held.
    exact_ = arguments_.count != 0 && arguments_.kind != Arguments::Kind::barrier;
  }

  // Steps are taken in order. Messages only start, and `end_round` waits for them.
  void send(const Buffer& data, int destination) { add({Step::Kind::send, destination, data, {}}); }
  void receive(const Buffer& data, int source) { add({Step::Kind::receive, source, {}, data}); }
  void copy(const Buffer& from, const Buffer& to) { add({Step::Kind::copy, 0, from, to}); }
  void end_round() { add({Step::Kind::end_round, 0, {}, {}}); }

  /// A `send` of a few bytes to another process, by an RDMA write if that can be done.
  void write(const Buffer& data, int destination) {
    add({Step::Kind::write, destination, data, {}});
  }

  /// right = left op right, over the reduction's vector.
  void combine(const void* left, void* right) {
    add({Step::Kind::combine, 0, Buffer::contiguous(left, 0), Buffer::contiguous(right, 0)});
  }

  void start(Worker& here) override;
  void run(Worker& here) override;

  /// Takes the `combine` step at which the schedule has stopped.
  void call_operator() const { combine_now(steps_[next_ - 1]); }

 protected:
  /// Takes steps, and says whether that was all of them. If not, this runs as a task later.
  bool advance(Worker& here);

 private:
  struct Step {
    enum class Kind : std::uint8_t { send, write, receive, copy, combine, end_round };
    Kind kind;
    int peer;
    Buffer from;
    Buffer to;
  };

  void add(const Step& step) {
    if (count_ == capacity_) [[unlikely]]
      grow();
    steps_[count_++] = step;
  }
  void grow();
  void combine_now(const Step& step) const {
    arguments_.reducer.combine(step.from.base, step.to.base, arguments_.count);
  }
  [[nodiscard]] bool calls_back() const {
    return arguments_.count != 0 && arguments_.reducer.kernel() == nullptr;
  }

  Step* steps_ = nullptr;
  std::int64_t count_ = 0;
  std::int64_t capacity_ = 0;
  std::int64_t next_ = 0;
  int tag_;
  Callbacks& callbacks_;
};

inline Schedule* Callbacks::take_due() { return static_cast<Schedule*>(due_.pop()); }

}  // namespace vmpi

#include "collectives/schedule.hpp"

#include <algorithm>
#include <memory>

namespace vmpi {

void Schedule::grow() {
  capacity_ = std::max<std::int64_t>(4 * capacity_, 8);
  auto* steps =
      reinterpret_cast<Step*>(scratch(capacity_ * static_cast<std::int64_t>(sizeof(Step))));
  steps_ = std::uninitialized_copy_n(steps_, count_, steps) - count_;
}

void Schedule::start(Worker& here) {
  next_ = 0;
  if (calls_back()) ++callbacks_.running_;
  snapshot();
  run(here);
}

void Schedule::run(Worker& here) {
  if (!advance(here)) return;
  if (calls_back()) --callbacks_.running_;
  finish(here);
}

bool Schedule::advance(Worker& here) {
  begin_round();
  while (next_ < count_) {
    const Step& step = steps_[next_++];
    switch (step.kind) {
      case Step::Kind::send: start_send(here, communicator_, step.peer, tag_, step.from); break;
      case Step::Kind::write:
        communicator_.endpoint().write(here, communicator_, step.peer, tag_, step.from);
        break;
      case Step::Kind::receive: start_receive(here, communicator_, step.peer, tag_, step.to); break;
      case Step::Kind::copy: transfer(step.from, step.to); break;
      case Step::Kind::end_round:
        if (!Operation::end_round()) return false;
        begin_round();
        break;
      case Step::Kind::combine:
        if (!calls_back()) {
          if (arguments_.count != 0) combine_now(step);
          break;
        }
        Operation::end_round();  // plans combine only when no message is outstanding
        callbacks_.due_.push(*this);
        communicator_.endpoint().notify(here);
        return false;
    }
  }
  return Operation::end_round();
}

}  // namespace vmpi

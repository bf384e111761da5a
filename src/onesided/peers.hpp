#pragma once

#include "communicators/communicator.hpp"
#include "onesided/router.hpp"

namespace vmpi::onesided {

/// One member's way to the other members of a window.
class Peers {
 public:
  Peers(Router& router, Communicator& communicator)
      : sequencing(communicator.size()), router_(router), communicator_(communicator) {}

  [[nodiscard]] Endpoint& endpoint() const { return communicator_.endpoint(); }
  [[nodiscard]] Place place_of(int member) const {
    return endpoint().rank().scheduler().place_of(communicator_.world_rank(member));
  }

  /// As Router::send, filling in the record's route except for its sequence number.
  template <typename T, typename... Trailing>
  void send(Worker& here, int member, T record, Trailing... trailing) const {
    record.route.context = communicator_.context();
    record.route.source = communicator_.rank();
    router_.send(here, communicator_.world_rank(member), record, trailing...);
  }

  /// Keeps fragments in order, which is all the order that the standard asks of accumulates.
  SequencingQueue sequencing;

 private:
  Router& router_;
  Communicator& communicator_;
};

/// Calls `then(here)` when a bulk transfer is over. Until then the rank stays on its worker, whose
/// port has the transfer.
template <typename Then>
Task& after_bulk(Rank& rank, Then then) {
  struct Sequel final : Task {
    Sequel(Rank& owner, Then action) : rank(owner), then(action) { rank.pin(); }
    void run(Worker& here) override {
      rank.unpin();
      then(here);
      delete this;
    }
    Rank& rank;
    Then then;
  };
  return *new Sequel(rank, then);
}

}  // namespace vmpi::onesided

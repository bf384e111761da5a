#pragma once

#include <cstdint>
#include <vector>

#include "support/flat_map.hpp"

namespace vmpi {

class Message;

/// Numbers a rank's messages in one communicator, and restores the order of those that come to
/// it, whichever way they travelled. It has a record for each peer that has been in contact, and
/// never more than the communicator has members.
class SequencingQueue {
 public:
  explicit SequencingQueue(int members) : members_(members) {}

  std::uint32_t number_outgoing(int destination) { return peer(destination).sent++; }

  /// Whether this is the source's next message, in which case it counts as delivered.
  bool admit(int source, std::uint32_t sequence) {
    Peer& from = peer(source);
    if (from.expected != sequence) [[unlikely]]
      return false;
    ++from.expected;
    return true;
  }

  /// Keeps a message that `admit` turned down.
  void hold(Message& message);
  [[nodiscard]] bool holds(int source, std::uint32_t sequence) const;

  /// The source's next message if it is being held, in which case it counts as delivered.
  Message* release(int source) { return early_.empty() ? nullptr : release_early(source); }

  template <typename Visit>
  void for_each_held(Visit visit) const {
    early_.for_each([&](std::uint64_t /*key*/, Message* message) { visit(*message); });
  }

  [[nodiscard]] std::size_t peer_records() const { return dense_.size() + sparse_.size(); }

 private:
  struct Peer {
    std::uint32_t sent = 0;
    std::uint32_t expected = 0;
  };

  Peer& peer(int rank) { return !dense_.empty() ? dense_[rank] : sparse_peer(rank); }
  Peer& sparse_peer(int rank);
  Message* release_early(int source);

  std::vector<Peer> dense_;
  FlatMap<Message*> early_;
  FlatMap<Peer> sparse_;
  int members_;
};

}  // namespace vmpi

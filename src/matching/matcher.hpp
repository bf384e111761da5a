#pragma once

#include <mpi.h>

#include <cstdint>

#include "matching/message.hpp"
#include "matching/request.hpp"
#include "support/flat_map.hpp"
#include "support/list.hpp"

namespace vmpi {

/// Pairs receives with messages, each in the order in which they came (MPI 5.0, section 3.5), in
/// constant time. Receives queue under their own source and tag, wildcards included. A message
/// queues under every pattern that fits it, but only for the kinds of pattern that are in use.
class Matcher {
 public:
  void post(Request& receive) {
    receive.order = ++posts_;
    receive.posted = true;
    wildcard_receives_ += wildcards_of(receive.peer, receive.tag) != 0 ? 1 : 0;
    posted_[key_of(receive.peer, receive.tag)].push(receive);
  }

  void withdraw(Request& receive) {
    unpost(*posted_.find(key_of(receive.peer, receive.tag)), receive);
  }

  /// Removes the earliest receive that accepts such a message. Null if none does.
  Request* take_receive(int source, int tag) {
    auto* entry = posted_.find(key_of(source, tag));
    if (wildcard_receives_ != 0) entry = earliest_with_wildcards(entry, source, tag);
    if (entry == nullptr) return nullptr;
    Request& receive = *entry->value.first();
    unpost(*entry, receive);
    return &receive;
  }

  /// Keeps a message that no receive wanted.
  void keep(Message& message);
  void remove(Message& message);

  /// The earliest message kept that fits the pattern, or null.
  Message* find(int source, int tag) {
    return arrivals_.empty() ? nullptr : find_kept(source, tag);
  }

  /// The message that arrived after `message`, or the first if that is null.
  [[nodiscard]] Message* next(Message* message) const {
    return message == nullptr ? arrivals_.first() : Index<any_source | any_tag>::after(*message);
  }

 private:
  static constexpr int any_source = 1;
  static constexpr int any_tag = 2;

  template <int wildcards>
  struct IndexLink {
    Link<Message>& operator()(Message& message) const { return message.links[wildcards]; }
  };
  template <int wildcards>
  using Index = BasicList<Message, IndexLink<wildcards>>;
  using Posted = FlatMap<List<Request, &Request::link>>;

  static int wildcards_of(int source, int tag) {
    return (source == MPI_ANY_SOURCE ? any_source : 0) | (tag == MPI_ANY_TAG ? any_tag : 0);
  }
  static std::uint64_t key_of(int source, int tag) {
    return std::uint64_t{static_cast<std::uint32_t>(source)} << 32 |
           static_cast<std::uint32_t>(tag);
  }
  template <int wildcards>
  static std::uint64_t key_of(const Message& message) {
    return key_of((wildcards & any_source) != 0 ? MPI_ANY_SOURCE : message.envelope.source,
                  (wildcards & any_tag) != 0 ? MPI_ANY_TAG : message.envelope.tag);
  }

  void unpost(Posted::Entry& entry, Request& receive) {
    receive.posted = false;
    wildcard_receives_ -= wildcards_of(receive.peer, receive.tag) != 0 ? 1 : 0;
    entry.value.remove(receive);
    if (entry.value.empty()) posted_.erase(entry);
  }

  Posted::Entry* earliest_with_wildcards(Posted::Entry* exact, int source, int tag);
  Message* find_kept(int source, int tag);
  template <int wildcards>
  Message* find_in(FlatMap<Index<wildcards>>& index, int source, int tag);
  template <int wildcards>
  static void remove_from(FlatMap<Index<wildcards>>& index, Message& message);

  Posted posted_;
  std::uint64_t posts_ = 0;
  int wildcard_receives_ = 0;
  Index<any_source | any_tag> arrivals_;

  // Each holds either every kept message or none. It is built when a receive first needs it.
  FlatMap<Index<0>> exact_;
  FlatMap<Index<any_source>> by_tag_;
  FlatMap<Index<any_tag>> by_source_;
};

}  // namespace vmpi

// Getting envelopes and receipts to the worker that holds their destination. Private to matching.
#pragma once

#include <cstring>
#include <new>

#include "matching/endpoint.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi {

/// Each function calls the destination's endpoint directly if it is on this worker, and sends a
/// packet otherwise. A packet's handler calls the same function, which forwards it if the rank has
/// moved on; the sequencing queue mends the order.
struct Delivery {
  static Rank& rank_of(const Worker& here, int world_rank) {
    return *here.scheduler().rank(world_rank);
  }
  static Endpoint& endpoint_of(const Rank& rank) {
    return *static_cast<Endpoint*>(rank.resident());
  }

  /// Whether more eager data may be sent to the rank.
  static bool has_room(Worker& here, const Rank& rank) {
    if (endpoint_of(rank).congested_.load(std::memory_order_relaxed)) return false;
    Worker& there = rank.worker();
    return &there == &here || !here.channel_to(there).backed_up();
  }

  static void deliver(Worker& here, Rank& rank, const Envelope& envelope, const Buffer& data) {
    Worker& there = rank.worker();
    if (&there == &here) return endpoint_of(rank).accept(here, envelope, data);
    here.send(there, on_eager, sizeof(Head) + envelope.bytes, [&](std::byte* body) {
      new (body) Head(rank, envelope);
      pack(data, 0, envelope.bytes, body + sizeof(Head));
    });
  }

  static void deliver(Worker& here, Rank& rank, const Envelope& envelope, const Offer& offer) {
    Worker& there = rank.worker();
    if (&there == &here) return endpoint_of(rank).accept(here, envelope, offer);
    here.send(there, on_offer, sizeof(OfferPacket), [&](std::byte* body) {
      new (body) OfferPacket{{rank, envelope}, offer};
    });
  }

  /// A Receipt or a Pull.
  template <typename Reply>
  static void deliver(Worker& here, Rank& rank, const Reply& reply) {
    Worker& there = rank.worker();
    if (&there == &here) return endpoint_of(rank).accept(here, reply);
    here.send(there, on_reply<Reply>, sizeof(ReplyPacket<Reply>), [&](std::byte* body) {
      new (body) ReplyPacket<Reply>{&rank, reply};
    });
  }

 private:
  /// Packed so that 16 bytes of data fit in the packet's first cache line (smp/pingpong).
  struct Head {
    Head(const Rank& rank, const Envelope& envelope)
        : context(envelope.context),
          bytes_and_protocol(envelope.bytes << 8 | static_cast<int>(envelope.protocol)),
          source(envelope.source),
          tag(envelope.tag),
          sequence(envelope.sequence),
          destination(rank.id()) {}

    [[nodiscard]] Envelope envelope() const {
      return {context,  bytes_and_protocol >> 8,
              source,   tag,
              sequence, static_cast<Protocol>(bytes_and_protocol & 0xff)};
    }

    ContextId context;
    std::int64_t bytes_and_protocol;
    int source;
    int tag;
    std::uint32_t sequence;
    int destination;
  };

  struct OfferPacket {
    Head head;
    Offer offer;
  };

  template <typename Reply>
  struct ReplyPacket {
    Rank* rank;
    Reply reply;
  };

  static void on_eager(Worker& here, std::byte* body) {
    const Head& head = *reinterpret_cast<Head*>(body);
    const Envelope envelope = head.envelope();
    deliver(here, rank_of(here, head.destination), envelope,
            Buffer::contiguous(&head + 1, envelope.bytes));
  }

  static void on_offer(Worker& here, std::byte* body) {
    const auto& [head, offer] = *reinterpret_cast<OfferPacket*>(body);
    deliver(here, rank_of(here, head.destination), head.envelope(), offer);
  }

  template <typename Reply>
  static void on_reply(Worker& here, std::byte* body) {
    const auto& [rank, reply] = *reinterpret_cast<ReplyPacket<Reply>*>(body);
    deliver(here, *rank, reply);
  }
};

}  // namespace vmpi

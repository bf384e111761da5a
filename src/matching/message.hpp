#pragma once

#include <array>
#include <cstddef>

#include "matching/envelope.hpp"
#include "support/block_pool.hpp"
#include "support/list.hpp"

namespace vmpi {

class Fetch;

/// A message that has arrived and not been received. Its data or its Offer follows it in memory.
class Message {
 public:
  /// One for each combination of wildcards that may look for it.
  static constexpr int index_count = 4;

  static Message& make(BlockPool& pool, const Envelope& envelope, const Buffer& data);
  static Message& make(BlockPool& pool, const Envelope& envelope, const Offer& offer);
  void destroy(BlockPool& pool);

  /// Whether the data is still at the sender.
  [[nodiscard]] bool offered() { return envelope.protocol != Protocol::eager && !tail().fetched; }
  [[nodiscard]] const Offer& offer() { return tail().offer; }
  [[nodiscard]] Buffer data() {
    if (envelope.protocol != Protocol::eager) return offer().data;
    return Buffer::contiguous(this + 1, envelope.bytes);
  }

  /// Gives an offered message memory of its own, as its `data`, for the caller to fill.
  void own_data(BlockPool& pool);

  /// The transfer that is filling that memory from another process, or null.
  [[nodiscard]] Fetch* fetch() {
    return envelope.protocol != Protocol::eager ? tail().fetch : nullptr;
  }
  void set_fetch(Fetch* transfer) { tail().fetch = transfer; }

  /// The memory that it takes on account of its data: none while that is at the sender.
  [[nodiscard]] std::size_t footprint();

  struct FetchLink {
    Link<Message>& operator()(Message& message) const { return message.tail().fetch_link; }
  };

  Envelope envelope;
  std::array<Link<Message>, index_count> links;

 private:
  struct OfferTail {
    Offer offer;
    Link<Message> fetch_link;
    Fetch* fetch = nullptr;
    bool fetched = false;
  };

  OfferTail& tail() { return *reinterpret_cast<OfferTail*>(this + 1); }
  static std::size_t block_size(const Envelope& envelope) {
    return sizeof(Message) +
           (envelope.protocol == Protocol::eager ? envelope.bytes : sizeof(OfferTail));
  }
  static Message& allocate(BlockPool& pool, const Envelope& envelope);
};

inline Message& Message::allocate(BlockPool& pool, const Envelope& envelope) {
  auto* message = static_cast<Message*>(pool.take(block_size(envelope)));
  message->envelope = envelope;
  return *message;
}

inline Message& Message::make(BlockPool& pool, const Envelope& envelope, const Buffer& data) {
  Message& message = allocate(pool, envelope);
  pack(data, 0, envelope.bytes, reinterpret_cast<std::byte*>(&message + 1));
  return message;
}

inline Message& Message::make(BlockPool& pool, const Envelope& envelope, const Offer& offer) {
  Message& message = allocate(pool, envelope);
  new (&message + 1) OfferTail{offer, {}};
  return message;
}

inline void Message::own_data(BlockPool& pool) {
  tail().offer.data = Buffer::contiguous(pool.take(envelope.bytes), envelope.bytes);
  tail().fetched = true;
}

inline std::size_t Message::footprint() {
  if (envelope.protocol == Protocol::eager) return BlockPool::footprint(block_size(envelope));
  return offered() ? 0 : sizeof(Message) + sizeof(OfferTail) + BlockPool::footprint(envelope.bytes);
}

inline void Message::destroy(BlockPool& pool) {
  if (envelope.protocol != Protocol::eager && tail().fetched)
    pool.give(offer().data.base, envelope.bytes);
  pool.give(this, block_size(envelope));
}

}  // namespace vmpi

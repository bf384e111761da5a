// The bound on data that has arrived and not been received. Past it the rank is congested: senders
// then make offers, whose data stays with them, so blocking sends wait and nonblocking ones do not.
#include "matching/delivery.hpp"
#include "matching/endpoint.hpp"

namespace vmpi {
namespace {

bool fetchable(Message& message) {
  return message.envelope.protocol == Protocol::offer && message.offered() &&
         message.envelope.bytes <= Endpoint::fetch_limit;
}

}  // namespace

inline void Endpoint::note_stored(std::size_t bytes) {
  stored_bytes_ += bytes;
  if (stored_bytes_ > stored_limit_) [[unlikely]]
    congested_.store(true, std::memory_order_relaxed);
}

Message& Endpoint::store(Worker& here, const Envelope& envelope, const Buffer& data) {
  Message& message = Message::make(here.pool(), envelope, data);
  note_stored(message.footprint());
  return message;
}

Message& Endpoint::store(Worker& here, const Envelope& envelope, const Offer& offer) {
  Message& message = Message::make(here.pool(), envelope, offer);
  if (fetchable(message)) {
    fetchable_.push(message);
    here.defer(rank_);
  }
  return message;
}

void Endpoint::drop(Worker& here, Message& message) {
  if (fetchable(message)) fetchable_.remove(message);
  stored_bytes_ -= message.footprint();
  message.destroy(here.pool());
  if (congested_.load(std::memory_order_relaxed) && stored_bytes_ <= stored_limit_ / 2)
      [[unlikely]] {
    congested_.store(false, std::memory_order_relaxed);
    here.defer(rank_);
  }
}

void Endpoint::do_deferred(Worker& worker) {
  while (!fetchable_.empty() && !congested_.load(std::memory_order_relaxed)) {
    Message& message = *fetchable_.pop();
    message.fetch(worker.pool());
    note_stored(message.footprint());
    Delivery::acknowledge(worker, message.offer());
  }
}

}  // namespace vmpi

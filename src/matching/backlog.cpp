// The bound on data that has arrived and not been received. Past it the rank is congested: senders
// then make offers, whose data stays with them, so blocking sends wait and nonblocking ones do not.
#include "matching/bulk.hpp"
#include "matching/endpoint.hpp"
#include "matching/remote.hpp"

namespace vmpi {
namespace {

bool fetchable(Message& message) {
  return message.envelope.protocol == Protocol::offer && message.offered() &&
         message.envelope.bytes <= Endpoint::fetch_limit;
}

}  // namespace

inline void Endpoint::note_stored(Worker& here, std::size_t bytes) {
  stored_bytes_ += bytes;
  if (stored_bytes_ > stored_limit_) [[unlikely]]
    set_congested(here, true);
}

void Endpoint::set_congested(Worker& here, bool congested) {
  if (congested_.load(std::memory_order_relaxed) == congested) return;
  congested_.store(congested, std::memory_order_relaxed);
  remote_.announce_congestion_change(here, rank_.id());
}

Message& Endpoint::store(Worker& here, const Envelope& envelope, const Buffer& data) {
  Message& message = Message::make(here.pool(), envelope, data);
  note_stored(here, message.footprint());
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
  if (Fetch* fetch = message.fetch()) [[unlikely]] {
    fetch->unwanted = true;
    return;
  }
  if (fetchable(message)) fetchable_.remove(message);
  stored_bytes_ -= message.footprint();
  message.destroy(here.pool());
  if (congested_.load(std::memory_order_relaxed) && stored_bytes_ <= stored_limit_ / 2)
      [[unlikely]] {
    set_congested(here, false);
    here.defer(rank_);
  }
}

// It keeps its place in the sequence, as a withdrawal that will find nothing.
void Endpoint::void_offer(Message& message) {
  if (fetchable(message)) fetchable_.remove(message);
  message.envelope.protocol = Protocol::withdrawal;
}

void Endpoint::do_deferred(Worker& worker) {
  while (!fetchable_.empty() && !congested_.load(std::memory_order_relaxed)) {
    Message& message = *fetchable_.pop();
    const Offer offer = message.offer();
    message.own_data(worker.pool());
    note_stored(worker, message.footprint());
    if (worker.scheduler().rank(offer.sender) == nullptr && message.envelope.bytes != 0) {
      new Fetch(worker, *this, message);
    } else {
      copy(offer.data, message.data(), 0, message.envelope.bytes);
      acknowledge(worker, offer);
    }
  }
}

}  // namespace vmpi

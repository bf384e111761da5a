#include <algorithm>

#include "matching/bulk.hpp"
#include "matching/delivery.hpp"
#include "matching/endpoint.hpp"
#include "matching/remote.hpp"
#include "matching/shared_copy.hpp"
#include "support/check.hpp"

namespace vmpi {
namespace {

/// Sets the status of a receive that has been matched, and returns how much to copy.
std::int64_t note_match(Request& receive, const Envelope& envelope) {
  const bool fits = envelope.bytes <= receive.buffer.bytes;
  // After a truncation the status holds the message's length, for the error to name.
  receive.status = {envelope.source, envelope.tag, envelope.bytes,
                    fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE};
  return std::min(envelope.bytes, receive.buffer.bytes);
}

bool withdraws(Message& withdrawal, Message& message) {
  return message.offered() && message.envelope.protocol != Protocol::withdrawal &&
         message.offer().sender == withdrawal.offer().sender &&
         message.offer().request == withdrawal.offer().request &&
         static_cast<std::int32_t>(withdrawal.envelope.sequence - message.envelope.sequence) > 0;
}

}  // namespace

inline void Endpoint::fill(Worker& here, Request& receive, const Envelope& envelope,
                           const Buffer& data) {
  copy(data, receive.buffer, 0, note_match(receive, envelope));
  complete(here, receive);
}

void Endpoint::fill(Worker& here, Request& receive, const Envelope& envelope, const Offer& offer) {
  const std::int64_t bytes = note_match(receive, envelope);
  if (const Rank* sender = here.scheduler().rank(offer.sender)) {
    copy_with_help(here, sender->worker(), offer.data, receive.buffer, bytes);
  } else if (bytes != 0) {
    return Bulk::receive(here, *this, receive, offer, bytes);
  }
  acknowledge(here, offer);
  complete(here, receive);
}

void Endpoint::acknowledge(Worker& here, const Offer& offer, bool cancelled) {
  Rank* sender = here.scheduler().rank(offer.sender);
  if (sender == nullptr) return remote_.acknowledge(here, offer, cancelled);
  Delivery::deliver(here, *sender, Receipt{offer.request, cancelled});
}

template <typename Content>
void Endpoint::accept_envelope(Worker& here, const Envelope& envelope, const Content& content) {
  Mailbox* mailbox = mailbox_of(envelope.context);
  if (mailbox == nullptr) [[unlikely]] {
    return keep_stray(here, store(here, envelope, content));
  }
  if (envelope.protocol == Protocol::withdrawal || envelope.source >= mailbox->size() ||
      !mailbox->sequencing_.admit(envelope.source, envelope.sequence)) [[unlikely]] {
    return sequence(here, *mailbox, store(here, envelope, content));
  }
  // Completing an abandoned receive may drop the last other reference.
  const Ref keep(mailbox);
  Matcher& matcher = mailbox->matcher_for(envelope.tag);
  if (Request* receive = matcher.take_receive(envelope.source, envelope.tag)) {
    fill(here, *receive, envelope, content);
  } else {
    matcher.keep(store(here, envelope, content));
    notify(here);
  }
  release_held(here, *mailbox, envelope.source);
}

void Endpoint::accept(Worker& here, const Envelope& envelope, const Buffer& data) {
  accept_envelope(here, envelope, data);
}

void Endpoint::accept(Worker& here, const Envelope& envelope, const Offer& offer) {
  accept_envelope(here, envelope, offer);
}

void Endpoint::sequence(Worker& here, Mailbox& mailbox, Message& message) {
  const int source = message.envelope.source;
  VMPI_CHECK(source < mailbox.size());
  if (!mailbox.sequencing_.admit(source, message.envelope.sequence)) {
    return mailbox.sequencing_.hold(message);
  }
  const Ref keep(&mailbox);
  match(here, mailbox, message);
  release_held(here, mailbox, source);
}

inline void Endpoint::release_held(Worker& here, Mailbox& mailbox, int source) {
  while (Message* message = mailbox.sequencing_.release(source)) match(here, mailbox, *message);
}

void Endpoint::match(Worker& here, Mailbox& mailbox, Message& message) {
  const Envelope& envelope = message.envelope;
  if (envelope.protocol == Protocol::withdrawal) return withdraw(here, mailbox, message);
  Matcher& matcher = mailbox.matcher_for(envelope.tag);
  if (Request* receive = matcher.take_receive(envelope.source, envelope.tag)) {
    start_receive(here, *receive, message);
  } else {
    matcher.keep(message);
    notify(here);
  }
}

void Endpoint::withdraw(Worker& here, Mailbox& mailbox, Message& withdrawal) {
  Matcher& matcher = mailbox.matcher_for(withdrawal.envelope.tag);
  for (Message* message = matcher.next(nullptr); message != nullptr;
       message = matcher.next(message)) {
    if (!withdraws(withdrawal, *message)) continue;
    matcher.remove(*message);
    drop(here, *message);
    acknowledge(here, withdrawal.offer(), /*cancelled=*/true);
    break;
  }
  drop(here, withdrawal);
}

// A cancelled send must complete whether or not its receiver has the communicator.
void Endpoint::keep_stray(Worker& here, Message& message) {
  std::vector<Message*>& strays = strays_[static_cast<std::uint64_t>(message.envelope.context)];
  strays.push_back(&message);
  const bool is_withdrawal = message.envelope.protocol == Protocol::withdrawal;
  stray_withdrawals_ = stray_withdrawals_ || is_withdrawal;
  if (!stray_withdrawals_) return;
  for (Message* other : strays) {
    Message& withdrawal = is_withdrawal ? message : *other;
    Message& offer = is_withdrawal ? *other : message;
    if (withdrawal.envelope.protocol != Protocol::withdrawal || !withdraws(withdrawal, offer))
      continue;
    void_offer(offer);
    return acknowledge(here, offer.offer(), /*cancelled=*/true);
  }
}

void Endpoint::start_receive(Worker& here, Request& request) {
  request.state = Request::State::pending;
  if (request.peer == MPI_PROC_NULL) [[unlikely]] {
    request.status = {.source = MPI_PROC_NULL};
    return complete(here, request);
  }
  Matcher& matcher = request.mailbox->matcher_for(request.tag);
  if (Message* message = matcher.find(request.peer, request.tag)) {
    matcher.remove(*message);
    start_receive(here, request, *message);
  } else {
    matcher.post(request);
  }
}

void Endpoint::start_receive(Worker& here, Request& request, Message& message) {
  request.state = Request::State::pending;
  if (Fetch* fetch = message.fetch()) [[unlikely]] {
    fetch->receive = &request;
    return;
  }
  if (message.offered()) {
    fill(here, request, message.envelope, message.offer());
  } else {
    fill(here, request, message.envelope, message.data());
  }
  drop(here, message);
}

}  // namespace vmpi

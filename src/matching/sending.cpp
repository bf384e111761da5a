#include "matching/bulk.hpp"
#include "matching/delivery.hpp"
#include "matching/endpoint.hpp"
#include "matching/remote.hpp"
#include "support/check.hpp"

namespace vmpi {

inline Envelope Endpoint::seal(Mailbox& mailbox, int destination, int tag, std::int64_t bytes,
                               Protocol protocol) {
  return {mailbox.context(),
          bytes,
          mailbox.rank(),
          tag,
          mailbox.sequencing_.number_outgoing(destination),
          protocol};
}

bool Endpoint::try_send(Worker& here, Mailbox& mailbox, int destination, int tag,
                        const Buffer& data) {
  if (destination == MPI_PROC_NULL) return true;
  const int world_rank = mailbox.world_rank(destination);
  const auto envelope = [&] {
    return seal(mailbox, destination, tag, data.bytes, Protocol::eager);
  };
  if (Rank* target = here.scheduler().rank(world_rank)) [[likely]] {
    if (data.bytes > eager_limit || !Delivery::has_room(here, *target)) return false;
    Delivery::deliver(here, *target, envelope(), data);
  } else {
    if (!remote_.has_room(here, world_rank, data.bytes)) return false;
    remote_.send(here, rank_.id(), world_rank, envelope(), data);
  }
  return true;
}

void Endpoint::write(Worker& here, Mailbox& mailbox, int destination, int tag, const Buffer& data) {
  remote_.write(here, rank_.id(), mailbox.world_rank(destination),
                seal(mailbox, destination, tag, data.bytes, Protocol::eager), data);
}

void Endpoint::start_send(Worker& here, Request& request) {
  request.state = Request::State::pending;
  request.status = {};
  const bool synchronous = request.mode == SendMode::synchronous && request.peer != MPI_PROC_NULL;
  if (synchronous) {
    send_offer(here, request, Protocol::synchronous);
  } else if (try_send(here, *request.mailbox, request.peer, request.tag, request.buffer)) {
    complete(here, request);
  } else {
    send_offer(here, request, Protocol::offer);
  }
}

void Endpoint::send_offer(Worker& here, Request& request, Protocol protocol) {
  Mailbox& mailbox = *request.mailbox;
  const int world_rank = mailbox.world_rank(request.peer);
  const Envelope envelope =
      seal(mailbox, request.peer, request.tag, request.buffer.bytes, protocol);
  const Offer offer{rank_.id(), request.index, request.buffer};
  if (Rank* target = here.scheduler().rank(world_rank))
    return Delivery::deliver(here, *target, envelope, offer);
  remote_.send(here, world_rank, envelope, offer);
}

Request& Endpoint::offering(std::uint32_t index) {
  Request* request = requests_.find(index);
  VMPI_CHECK(request != nullptr && request->pending() && request->kind == Request::Kind::send);
  return *request;
}

void Endpoint::accept(Worker& here, const Receipt& receipt) {
  Request& request = offering(receipt.request);
  request.status.cancelled = receipt.cancelled;
  complete(here, request);
}

void Endpoint::accept(Worker& here, const Pull& pull) {
  Bulk::send(here, *this, offering(pull.request), pull);
}

void Endpoint::cancel(Worker& here, Request& request) {
  if (!request.pending()) return;
  if (request.kind == Request::Kind::send) {
    // In sequence behind the offer, so it finds that either still waiting or gone for good.
    send_offer(here, request, Protocol::withdrawal);
  } else if (request.posted) {
    request.mailbox->matcher_for(request.tag).withdraw(request);
    request.status = {.cancelled = true};
    complete(here, request);
  }
}

}  // namespace vmpi

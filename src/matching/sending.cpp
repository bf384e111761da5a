#include "matching/delivery.hpp"
#include "matching/endpoint.hpp"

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
  if (data.bytes > eager_limit) return false;
  Rank& target = Delivery::rank_of(here, mailbox.world_rank(destination));
  if (!Delivery::has_room(here, target)) [[unlikely]]
    return false;
  Delivery::deliver(here, target, seal(mailbox, destination, tag, data.bytes, Protocol::eager),
                    data);
  return true;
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
  Delivery::deliver(here, Delivery::rank_of(here, mailbox.world_rank(request.peer)),
                    seal(mailbox, request.peer, request.tag, request.buffer.bytes, protocol),
                    Offer{rank_.id(), request.index, request.buffer});
}

void Endpoint::accept(Worker& here, const Receipt& receipt) {
  Request& request = *requests_.find(receipt.request);
  request.status.cancelled = receipt.cancelled;
  complete(here, request);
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

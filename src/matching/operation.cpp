#include "matching/endpoint.hpp"
#include "matching/request.hpp"

namespace vmpi {

Request& Operation::add_part(bool sends, Mailbox& mailbox, int peer, int tag, const Buffer& data) {
  Request& part = mailbox.endpoint().requests().take(
      sends ? Request::Kind::send : Request::Kind::receive, mailbox);
  part.abandoned = true;
  part.operation = this;
  part.peer = peer;
  part.tag = tag;
  part.buffer = data;
  ++outstanding_;
  return part;
}

void Operation::start_send(Worker& here, Mailbox& mailbox, int destination, int tag,
                           const Buffer& data) {
  Endpoint& endpoint = mailbox.endpoint();
  if (endpoint.try_send(here, mailbox, destination, tag, data)) return;
  endpoint.start_send(here, add_part(true, mailbox, destination, tag, data));
}

void Operation::start_receive(Worker& here, Mailbox& mailbox, int source, int tag,
                              const Buffer& data) {
  mailbox.endpoint().start_receive(here, add_part(false, mailbox, source, tag, data));
}

void Operation::part_done(Worker& here, const Request& part) {
  if (part.kind == Request::Kind::receive && outcome_.error == MPI_SUCCESS) {
    outcome_ = part.status;
    if (exact_ && outcome_.bytes < part.buffer.bytes) [[unlikely]]
      outcome_.error = MPI_ERR_COUNT;
  }
  if (--outstanding_ == 0) here.add_task(*this);
}

void Operation::finish(Worker& here) {
  request_->status = std::exchange(outcome_, {});
  request_->mailbox->endpoint().complete(here, *request_);
}

}  // namespace vmpi

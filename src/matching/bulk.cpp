// Offers between processes: the receiver pulls, and the data goes straight into its buffer. A rank
// is pinned during its transfers, because they complete on the worker whose port has them.
#include "matching/bulk.hpp"

#include "matching/remote.hpp"
#include "support/check.hpp"

namespace vmpi {

Bulk::Bulk(Endpoint& endpoint, const Buffer& buffer, std::int64_t bytes)
    : endpoint_(endpoint), data_(buffer.base, bytes) {
  if (buffer.type != nullptr) {
    staging_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    data_ = {staging_.get(), data_.size()};
  }
  endpoint_.rank().pin();
}

void Bulk::run(Worker& here) {
  endpoint_.rank().unpin();
  finish(here);
  delete this;
}

void Bulk::send(Worker& here, Endpoint& endpoint, Request& request, const Pull& pull) {
  struct Send final : Bulk {
    Send(Endpoint& endpoint, Request& owner, std::int64_t bytes)
        : Bulk(endpoint, owner.buffer, bytes), request(owner) {
      if (staging_) pack(request.buffer, 0, bytes, staging_.get());
    }
    void finish(Worker& worker) override { endpoint_.complete(worker, request); }
    Request& request;
  };
  VMPI_CHECK(pull.bytes <= request.buffer.bytes);
  auto* bulk = new Send(endpoint, request, pull.bytes);
  here.port()->send_bulk(pull.from, pull.ticket, bulk->data_, *bulk);
}

void Bulk::receive(Worker& here, Endpoint& endpoint, Request& request, const Offer& offer,
                   std::int64_t bytes) {
  struct Receive final : Bulk {
    Receive(Endpoint& endpoint, Request& owner, std::int64_t length)
        : Bulk(endpoint, owner.buffer, length), request(owner) {}
    void finish(Worker& worker) override {
      if (staging_) unpack(staging_.get(), request.buffer, 0, std::ssize(data_));
      endpoint_.complete(worker, request);
    }
    Request& request;
  };
  auto* bulk = new Receive(endpoint, request, bytes);
  endpoint.remote().pull(here, offer, bulk->data_, *bulk);
}

Fetch::Fetch(Worker& here, Endpoint& endpoint, Message& message)
    : Bulk(endpoint, message.data(), message.envelope.bytes), message_(message) {
  message.set_fetch(this);
  endpoint.remote().pull(here, message.offer(), data_, *this);
}

void Fetch::finish(Worker& here) {
  message_.set_fetch(nullptr);
  if (receive != nullptr) endpoint_.start_receive(here, *receive, message_);
  if (unwanted) endpoint_.drop(here, message_);
}

}  // namespace vmpi

#include "matching/request.hpp"

#include <algorithm>

#include "matching/mailbox.hpp"

namespace vmpi {

RequestTable::RequestTable() = default;

RequestTable::~RequestTable() = default;

void RequestTable::clear() {
  for (Request* request : by_index_) {
    if (request->state != Request::State::unused) release(*request);
  }
}

Request& RequestTable::take(Request::Kind kind, Mailbox& mailbox) {
  if (unused_ == nullptr) [[unlikely]]
    grow();
  Request& request = *std::exchange(unused_, unused_->link.next);
  request.state = Request::State::inactive;
  request.kind = kind;
  request.mode = SendMode::standard;
  request.persistent = request.abandoned = request.posted = false;
  request.waiter = nullptr;
  request.operation = nullptr;
  request.mailbox = Ref(&mailbox);
  return request;
}

Request& RequestTable::take(Operation& operation, Mailbox& mailbox) {
  Request& request = take(Request::Kind::operation, mailbox);
  request.operation = &operation;
  operation.request_ = &request;
  return request;
}

void RequestTable::release(Request& request) {
  request.state = Request::State::unused;
  if (request.kind == Request::Kind::operation) request.operation->dispose();
  request.type = {};
  request.mailbox = {};
  request.link.next = std::exchange(unused_, &request);
}

void RequestTable::grow() {
  constexpr std::size_t fewest = 4;
  constexpr std::size_t most = 1024;
  std::vector<Request>& block = blocks_.emplace_back(std::clamp(by_index_.size(), fewest, most));
  Request** end = &unused_;
  for (Request& request : block) {
    request.index = static_cast<std::uint32_t>(by_index_.size());
    by_index_.push_back(&request);
    *std::exchange(end, &request.link.next) = &request;
  }
}

}  // namespace vmpi

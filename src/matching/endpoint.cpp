#include "matching/endpoint.hpp"

#include <algorithm>

#include "runtime/scheduler.hpp"
#include "support/check.hpp"

namespace vmpi {
namespace {

/// The ranks of a process share a gibibyte for data that has not been received, within limits.
std::size_t backlog_limit(const Scheduler& scheduler) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  return std::clamp(1024 * mebibyte / scheduler.local_size(), mebibyte, 64 * mebibyte);
}

std::uint64_t key_of(ContextId context) { return static_cast<std::uint64_t>(context); }

}  // namespace

Mailbox::~Mailbox() { endpoint_.close(*this); }

Endpoint::Endpoint(Rank& rank, Remote& remote)
    : rank_(rank), stored_limit_(backlog_limit(rank.scheduler())), remote_(remote) {
  rank.set_resident(*this);
}

Endpoint::~Endpoint() {
  requests_.clear();
  strays_.for_each([&](std::uint64_t /*context*/, const std::vector<Message*>& messages) {
    for (Message* message : messages) drop(rank_.worker(), *message);
  });
}

void Endpoint::open(Worker& here, Mailbox& mailbox) {
  Mailbox*& place = mailboxes_[key_of(mailbox.context())];
  VMPI_CHECK(place == nullptr);
  place = &mailbox;
  if (auto* entry = strays_.find(key_of(mailbox.context()))) {
    const std::vector<Message*> messages = std::move(entry->value);
    strays_.erase(*entry);
    for (Message* message : messages) sequence(here, mailbox, *message);
  }
}

void Endpoint::close(Mailbox& mailbox) {
  if (recent_ == &mailbox) recent_ = nullptr;
  if (auto* entry = mailboxes_.find(key_of(mailbox.context()))) mailboxes_.erase(*entry);

  // Offers stay, for their senders to cancel.
  Worker& here = rank_.worker();
  const auto set_aside = [&](Message& message) {
    message.offered() ? keep_stray(here, message) : drop(here, message);
  };
  mailbox.sequencing_.for_each_held(set_aside);
  for (Matcher* matcher : {&mailbox.program_, &mailbox.internal_}) {
    while (Message* message = matcher->next(nullptr)) {
      matcher->remove(*message);
      set_aside(*message);
    }
  }
}

Mailbox* Endpoint::look_up(ContextId context) {
  const auto* entry = mailboxes_.find(key_of(context));
  return entry != nullptr ? recent_ = entry->value : nullptr;
}

void Endpoint::complete_abandoned(Worker& here, Request& request) {
  if (request.kind != Request::Kind::operation && request.operation != nullptr) {
    request.operation->part_done(here, request);
  }
  requests_.release(request);
}

void Endpoint::listen(Fiber& fiber) {
  if (std::ranges::find(listeners_, &fiber) == listeners_.end()) listeners_.push_back(&fiber);
}

void Endpoint::wake_listeners(Worker& here) {
  for (Fiber* fiber : listeners_) fiber->wake(here);
  listeners_.clear();
}

void Endpoint::leave(Worker& worker) {
  mailboxes_.for_each([&](std::uint64_t /*context*/, Mailbox* mailbox) { mailbox->leave(worker); });
}

void Endpoint::arrive(Worker& worker) {
  mailboxes_.for_each(
      [&](std::uint64_t /*context*/, Mailbox* mailbox) { mailbox->arrive(worker); });
}

}  // namespace vmpi

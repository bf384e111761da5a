#include "onesided/origin.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace vmpi::onesided {
namespace {

constexpr std::int64_t credit = 2 << 20;

/// From this length on, saving two copies repays the bulk path's extra records.
constexpr std::int64_t bulk_threshold = 64 << 10;

std::int64_t cost_of(std::int64_t bytes) {
  constexpr std::int64_t overhead = 256;
  return std::min(bytes, max_fragment) + overhead;
}

}  // namespace

void Origin::start(Worker& here, const Access& access, AccessRequest* request) {
  Transfer& transfer = add(access);
  transfer.request = request;
  for (Pending* pending : {&total_, &by_target_[access.target]}) {
    ++pending->incomplete;
    ++pending->using_buffers;
  }
  waiting_.push(transfer);
  ++waiting_count_;
  send_waiting(here);
}

Origin::Transfer& Origin::add(const Access& access) {
  Transfer* transfer = unused_.pop();
  if (transfer == nullptr) {
    transfer = transfers_.emplace_back(std::make_unique<Transfer>()).get();
    transfer->index = static_cast<std::uint32_t>(transfers_.size() - 1);
  }
  transfer->access = access;
  transfer->uses_buffers = true;
  transfer->types = {Ref(access.place.type), Ref(access.source.type), Ref(access.result.type)};
  // Compare-and-swap's operand is gone when the call returns, and so are many programs' scalars.
  if (access.source.bytes <= std::ssize(transfer->small_source)) {
    pack(access.source, 0, access.source.bytes, transfer->small_source.data());
    transfer->access.source = Buffer::contiguous(&transfer->small_source, access.source.bytes);
  }
  return *transfer;
}

void Origin::send_waiting(Worker& here) {
  while (!waiting_.empty() && credit_used_ < credit) {
    Transfer& transfer = *waiting_.first();
    const Access& access = transfer.access;
    // A bulk receive cannot be taken back, so the target must be sure to agree.
    if (checked_ && access.place.bytes >= bulk_threshold && access.kind != Access::Kind::update &&
        access.place.type == nullptr && access.source.type == nullptr &&
        access.result.type == nullptr) {
      offer_bulk(here, transfer);
    } else {
      send_fragment(here, transfer);
    }
    if (transfer.sent < access.place.bytes) continue;
    waiting_.pop();
    if (--waiting_count_ == most_waiting / 2) peers_.endpoint().notify(here);
    settle(here, transfer);
  }
}

void Origin::send_fragment(Worker& here, Transfer& transfer) {
  const Access& access = transfer.access;
  const bool updates = access.kind == Access::Kind::update;
  const std::int64_t bytes = list_strips(access.place, transfer.sent,
                                         updates ? access.update.element->size() : 1, strips_);
  const std::int64_t data_bytes = updates ? access.update.operand_bytes(bytes)
                                  : access.kind == Access::Kind::put ? bytes
                                                                     : 0;
  FragmentRecord record{.span = access.span,
                        .position = transfer.sent,
                        .transfer = transfer.index,
                        .strips = static_cast<std::uint32_t>(strips_.size()),
                        .kind = access.kind};
  record.route.sequence = peers_.sequencing.number_outgoing(access.target);
  if (access.result.bytes != 0) record.flags |= FragmentRecord::fetches;
  if (access.place.type != nullptr) record.flags |= FragmentRecord::has_gaps;
  if (updates) {
    record.op = number_of(access.update.op);
    record.element = number_of(access.update.element->handle());
  }
  const Bytes places = std::as_bytes(std::span(strips_));
  peers_.send(here, access.target, record, places.size() + data_bytes, [&](std::byte* trailing) {
    std::byte* data = std::ranges::copy(places, trailing).out;
    if (data_bytes != 0) pack(access.source, transfer.sent, data_bytes, data);
  });
  transfer.sent += bytes;
  credit_used_ += cost_of(bytes);
}

void Origin::offer_bulk(Worker& here, Transfer& transfer) {
  const Access& access = transfer.access;
  const Address offset = address_of(access.place.base);
  BulkRecord record{.transfer = transfer.index, .span = {offset, offset + access.place.bytes}};
  if (access.kind == Access::Kind::put) {
    record.puts = 1;
    transfer.bulk = Transfer::Bulk::offered;
  } else {
    record.ticket = here.port()->receive_bulk(peers_.place_of(access.target),
                                              std::span(access.result.base, access.place.bytes),
                                              move_bulk(transfer));
  }
  peers_.send(here, access.target, record);
  transfer.sent = access.place.bytes;
  credit_used_ += cost_of(transfer.sent);
}

Task& Origin::move_bulk(Transfer& transfer) {
  transfer.bulk = Transfer::Bulk::moving;
  return after_bulk(peers_.endpoint().rank(), [this, &transfer](Worker& here) {
    transfer.bulk = Transfer::Bulk::moved;
    settle(here, transfer);
  });
}

Origin::Transfer* Origin::find(std::uint64_t index, int target) {
  if (index >= transfers_.size()) return nullptr;
  Transfer& transfer = *transfers_[index];
  return transfer.answered < transfer.sent && transfer.access.target == target ? &transfer
                                                                               : nullptr;
}

bool Origin::accept(Worker& here, Place from, const ReadyRecord& ready) {
  Transfer* transfer = find(ready.transfer, ready.route.source);
  if (transfer == nullptr || transfer->bulk != Transfer::Bulk::offered) return false;
  const Buffer& data = transfer->access.source;
  here.port()->send_bulk(from, ready.ticket, std::span(data.base, data.bytes),
                         move_bulk(*transfer));
  return true;
}

bool Origin::accept(Worker& here, const Reply& reply) {
  Transfer* transfer = find(reply.transfer, reply.route.source);
  if (transfer == nullptr || transfer->bulk == Transfer::Bulk::offered ||
      reply.bytes > transfer->sent - std::max(transfer->answered, reply.position)) {
    return false;
  }
  const Access& access = transfer->access;
  const bool brings_data =
      access.result.bytes != 0 && transfer->bulk == Transfer::Bulk::none && reply.refused == 0;
  if (std::ssize(reply.data) != (brings_data ? reply.bytes : 0)) return false;

  if (brings_data) unpack(reply.data.data(), access.result, reply.position, reply.bytes);
  if (reply.refused != 0 && transfer->request != nullptr) {
    transfer->request->note_refusal();
  } else if (reply.refused != 0) {
    refused_by_ = access.target;
    refused_ = access.span;
  }
  transfer->answered += reply.bytes;
  credit_used_ -= cost_of(reply.bytes);
  settle(here, *transfer);
  send_waiting(here);
  return true;
}

void Origin::settle(Worker& here, Transfer& transfer) {
  const Access& access = transfer.access;
  if (transfer.sent < access.place.bytes || transfer.bulk == Transfer::Bulk::offered ||
      transfer.bulk == Transfer::Bulk::moving) {
    return;
  }
  const bool complete = transfer.answered == access.place.bytes;
  if (transfer.uses_buffers && (complete || access.result.bytes == 0)) {
    transfer.uses_buffers = false;
    count_down(here, access.target, &Pending::using_buffers);
    if (AccessRequest* request = std::exchange(transfer.request, nullptr)) request->run(here);
  }
  if (!complete) return;
  count_down(here, access.target, &Pending::incomplete);
  transfer.types = {};
  transfer.bulk = Transfer::Bulk::none;
  transfer.sent = transfer.answered = 0;
  unused_.push(transfer);
}

void Origin::count_down(Worker& here, int target, std::int64_t Pending::*counter) {
  auto& entry = *by_target_.find(target);
  --(total_.*counter);
  if (--(entry.value.*counter) == 0) peers_.endpoint().notify(here);
  if (entry.value.incomplete == 0) by_target_.erase(entry);
}

void Origin::fail_for_refusal() {
  fail(
      MPI_ERR_RMA_RANGE,
      "an earlier operation on addresses {:#x} to {:#x} of rank {} was outside its attached memory",
      refused_.begin, refused_.end, std::exchange(refused_by_, Epochs::everyone));
}

}  // namespace vmpi::onesided

#include "matching/remote.hpp"

#include <array>
#include <cstring>

#include "matching/delivery.hpp"
#include "support/check.hpp"

namespace vmpi {
namespace {

static_assert(sizeof(EagerRecord) + max_eager_bytes <= Port::max_record);
static_assert(Port::max_record <= Channel::max_body,
              "a record must fit the packet that forwards it");

template <typename T>
void post(Worker& here, Place to, const T& record, const Buffer& data = {}) {
  Port& port = *here.port();
  std::byte* bytes = port.reserve(to, sizeof record + data.bytes);
  std::memcpy(bytes, &record, sizeof record);
  pack(data, 0, data.bytes, bytes + sizeof record);
  port.publish();
}

EagerRecord address_of(RecordKind kind, int sender, int rank, const Envelope& envelope) {
  return {{kind, static_cast<std::uint16_t>(envelope.protocol), rank},
          envelope.context,
          envelope.source,
          envelope.tag,
          envelope.sequence,
          sender};
}

Envelope envelope_of(const EagerRecord& record, std::int64_t bytes, Protocol protocol) {
  return {record.context, bytes, record.source, record.tag, record.sequence, protocol};
}

/// Hands records to the rank of this process that they name.
struct Dispatcher {
  bool operator()(const EagerRecord& record) const {
    const std::span data = bytes.subspan(sizeof record);
    const auto length = static_cast<std::int64_t>(data.size());
    Delivery::deliver(here, rank, envelope_of(record, length, Protocol::eager),
                      Buffer::contiguous(data.data(), length));
    return true;
  }

  bool operator()(const OfferRecord& record) const {
    const EagerRecord& address = record.address;
    // An offer from a rank of this process would be taken to point into its memory.
    if (here.scheduler().rank(address.sender) != nullptr) return false;
    Delivery::deliver(
        here, rank, envelope_of(address, record.bytes, static_cast<Protocol>(address.head.detail)),
        Offer{address.sender, static_cast<std::uint32_t>(record.request), {}});
    return true;
  }

  bool operator()(const ReceiptRecord& record) const {
    Delivery::deliver(here, rank,
                      Receipt{static_cast<std::uint32_t>(record.request), record.head.detail != 0});
    return true;
  }

  bool operator()(const PullRecord& record) const {
    Delivery::deliver(
        here, rank,
        Pull{static_cast<std::uint32_t>(record.request), from, record.bytes, record.ticket});
    return true;
  }

  bool operator()(const CongestionRecord& /*record*/) const { return false; }

  Worker& here;
  Rank& rank;
  Place from;
  std::span<const std::byte> bytes;
};

}  // namespace

Remote::Remote(const Scheduler& scheduler, RecordReader& onesided)
    : scheduler_(scheduler),
      onesided_(onesided),
      congestion_(scheduler.process_count() > 1 ? scheduler.job_size() : 0) {}

void Remote::send(Worker& here, int sender, int rank, const Envelope& envelope,
                  const Buffer& data) const {
  post(here, scheduler_.place_of(rank), address_of(RecordKind::eager, sender, rank, envelope),
       data);
}

void Remote::send(Worker& here, int rank, const Envelope& envelope, const Offer& offer) const {
  post(here, scheduler_.place_of(rank),
       OfferRecord{address_of(RecordKind::offer, offer.sender, rank, envelope), envelope.bytes,
                   offer.request});
}

void Remote::write(Worker& here, int sender, int rank, const Envelope& envelope,
                   const Buffer& data) const {
  const EagerRecord address = address_of(RecordKind::eager, sender, rank, envelope);
  std::array<std::byte, Port::max_written> record;
  const std::size_t size = sizeof address + data.bytes;
  VMPI_CHECK(size <= record.size());
  std::memcpy(record.data(), &address, sizeof address);
  pack(data, 0, data.bytes, record.data() + sizeof address);
  const Place to = scheduler_.place_of(rank);
  if (!here.port()->try_write(to, std::span(record).first(size))) post(here, to, address, data);
}

void Remote::acknowledge(Worker& here, const Offer& offer, bool cancelled) const {
  post(here, scheduler_.place_of(offer.sender),
       ReceiptRecord{{RecordKind::receipt, cancelled, offer.sender}, offer.request});
}

void Remote::pull(Worker& here, const Offer& offer, std::span<std::byte> data, Task& done) const {
  const Place sender = scheduler_.place_of(offer.sender);
  const std::uint64_t ticket = here.port()->receive_bulk(sender, data, done);
  post(here, sender,
       PullRecord{{RecordKind::pull, 0, offer.sender},
                  offer.request,
                  static_cast<std::int64_t>(data.size()),
                  ticket});
}

void Remote::announce_congestion_change(Worker& here, int rank) {
  if (congestion_.empty()) return;
  const CongestionRecord record{{RecordKind::congestion, 0, rank},
                                congestion_[rank].fetch_add(1) + 1};
  for (int process = 0; process < scheduler_.process_count(); ++process) {
    if (process != scheduler_.process()) post(here, {process, 0}, record);
  }
}

bool Remote::read(Worker& here, Place from, std::span<const std::byte> bytes) {
  RecordHead head;
  if (bytes.size() < sizeof head) return false;
  std::memcpy(&head, bytes.data(), sizeof head);
  if (head.kind == RecordKind::onesided) return onesided_.read(here, from, bytes);
  const std::optional<Record> record = decode_record(bytes, scheduler_.job_size());
  if (!record) return false;
  if (Rank* rank = scheduler_.rank(head.rank))
    return std::visit(Dispatcher{here, *rank, from, bytes}, *record);

  // News of congestion may come out of order, and the latest counts. Only one worker reads it.
  const auto* news = std::get_if<CongestionRecord>(&*record);
  if (news != nullptr && news->changes > congestion_[head.rank].load())
    congestion_[head.rank].store(news->changes);
  return news != nullptr;
}

}  // namespace vmpi

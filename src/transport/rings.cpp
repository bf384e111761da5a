#include "transport/rings.hpp"

#include <algorithm>

#include "support/thread_pointer.hpp"

namespace vmpi::transport {

bool Rings::write(int peer, std::span<const std::byte> record) {
  auto* entry = outgoing_.find(peer);
  if (entry == nullptr) {
    outgoing_[peer] = {};
    courier_.tell(peer, Kind::ring_request, std::uint64_t{sizeof(Ring)});
    return false;
  }
  Outgoing& to = entry->value;
  if (to.written >= to.limit) return false;
  const Cell cell(record, to.written / ring_cells);
  courier_.write(peer, to.ring + to.written++ % ring_cells * sizeof cell,
                 std::as_bytes(std::span(&cell, 1)));
  return true;
}

bool Rings::read(int peer, const Record& record) {
  if (record.kind == Kind::ring_request) {
    if (load<std::uint64_t>(record.bytes) != sizeof(Ring)) return false;
    grant(peer);
    return true;
  }
  auto* entry = outgoing_.find(peer);
  if (entry == nullptr) return false;
  Outgoing& to = entry->value;
  if (record.kind == Kind::grant) {
    to.ring = load<RemoteAddress>(record.bytes);
    return std::exchange(to.limit, ring_cells) == 0;
  }
  const auto cells_read = load<std::uint64_t>(record.bytes);
  if (to.limit == 0 || cells_read > to.written) return false;
  to.limit = std::max(to.limit, cells_read + ring_cells);  // credits may overtake each other
  return true;
}

/// A peer that gets no answer goes on sending messages.
void Rings::grant(int peer) {
  if (area_.empty()) {
    const EngineScope scope;
    area_.resize(most_rings);
    exposure_ = courier_.endpoint().expose(std::as_writable_bytes(std::span(area_)));
  }
  const std::size_t index = incoming_.size();
  if (!exposure_.region || index == most_rings) return;
  incoming_.push_back({peer, &area_[index]});
  courier_.tell(peer, Kind::grant, exposure_.start + index * sizeof(Ring));
}

bool Rings::has_arrival() const {
  return std::ranges::any_of(incoming_,
                             [](const Incoming& ring) { return ring.next().has_value(); });
}

}  // namespace vmpi::transport

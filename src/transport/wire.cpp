#include "transport/wire.hpp"

namespace vmpi::transport {
namespace {

bool suits(Kind kind, std::span<const std::byte> bytes, std::size_t processes) {
  switch (kind) {
    case Kind::data:
    case Kind::message_part:
    case Kind::message_end: return bytes.size() <= Port::max_record;
    case Kind::request:
    case Kind::clearance:
    case Kind::ring_request:
    case Kind::credit: return bytes.size() == sizeof(std::uint64_t);
    case Kind::grant: return bytes.size() == sizeof(RemoteAddress);
    case Kind::heartbeat:
    case Kind::receipt:
    case Kind::finished:
    case Kind::release: return bytes.empty();
    case Kind::failure:
      return bytes.size() >= sizeof(std::uint32_t) && bytes.size() <= Port::max_record &&
             load<std::uint32_t>(bytes) < processes;
  }
  return false;
}

bool well_formed(std::span<const std::byte> records, std::size_t processes) {
  while (records.size() >= sizeof(RecordHeader)) {
    const auto header = load<RecordHeader>(records);
    if (footprint(header.size) > records.size()) return false;
    if (!suits(header.kind, records.subspan(sizeof header, header.size), processes)) return false;
    records = records.subspan(footprint(header.size));
  }
  return records.empty();
}

}  // namespace

Decoder::Decoder(std::span<const std::byte> packet, const Secret& secret,
                 std::span<const int> workers) {
  if (packet.size() < sizeof(PacketHeader)) return;
  const auto header = load<PacketHeader>(packet);
  // One test, so that its time does not tell which half of a guess was right.
  if (((header.secret[0] ^ secret[0]) | (header.secret[1] ^ secret[1])) != 0) return;

  verdict_ = Verdict::malformed;
  if (header.process >= workers.size()) return;
  if (header.worker >= static_cast<std::uint32_t>(workers[header.process])) return;
  from_ = {static_cast<int>(header.process), static_cast<int>(header.worker)};
  if (!well_formed(packet.subspan(sizeof header), workers.size())) return;

  verdict_ = Verdict::sound;
  rest_ = packet.subspan(sizeof header);
}

}  // namespace vmpi::transport

// What travels between processes: packets, each a header and then records. Every host of a job has
// the same byte order, since all run one program file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/port.hpp"
#include "transport/options.hpp"

namespace vmpi::transport {

/// Processes that disagree on this refuse to form a job.
inline constexpr int wire_version = 1;

inline constexpr std::size_t max_packet = std::size_t{64} << 10;

enum class Kind : std::uint16_t {
  // Between ports.
  data,          ///< for the RecordReader
  request,       ///< the 64-bit serial of a piece that is ready to be sent
  clearance,     ///< the serial of a piece whose receive is now posted
  ring_request,  ///< the 64-bit size of the ring that the sender would like to write into
  grant,         ///< the RemoteAddress of such a ring
  credit,        ///< the 64-bit count of the cells that have been read from it
  // On the control line.
  heartbeat,
  receipt,  ///< for one record of the kinds below, which are numbered and handled in order
  message_part,
  message_end,
  failure,   ///< a 32-bit process, then the reason
  finished,  ///< to process 0: the sender is closing
  release,   ///< from process 0: so is everyone
};

/// A byte of a peer's memory that may be written, as its provider names it.
struct RemoteAddress {
  RemoteAddress operator+(std::uint64_t bytes) const { return {address + bytes, key}; }

  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

struct PacketHeader {
  Secret secret;
  std::uint32_t process;
  std::uint32_t worker;
};

struct RecordHeader {
  std::uint16_t size;
  Kind kind;
  std::uint32_t number;
};
static_assert(Port::max_record <= UINT16_MAX);

/// The room that a record takes in a packet.
constexpr std::size_t footprint(std::size_t bytes) {
  return sizeof(RecordHeader) + (bytes + 7) / 8 * 8;
}

template <typename Value>
Value load(std::span<const std::byte> bytes) {
  Value value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

struct Record {
  Kind kind;
  std::uint32_t number;
  std::span<const std::byte> bytes;
};

/// A packet from the network, checked as a whole before any of its records is handed out.
class Decoder {
 public:
  enum class Verdict {
    foreign,    ///< it lacks the secret
    malformed,  ///< it has the secret, but a length, an index or a kind is wrong
    sound,
  };

  /// `workers` says how many endpoints each process has.
  Decoder(std::span<const std::byte> packet, const Secret& secret, std::span<const int> workers);

  [[nodiscard]] Verdict verdict() const { return verdict_; }

  /// The process is -1 unless the packet has the secret and names a place in the job.
  [[nodiscard]] Place from() const { return from_; }

  /// Only a sound packet has records.
  [[nodiscard]] bool has_record() const { return !rest_.empty(); }
  Record take_record() {
    const auto header = load<RecordHeader>(rest_);
    const Record record{header.kind, header.number, rest_.subspan(sizeof header, header.size)};
    rest_ = rest_.subspan(footprint(header.size));
    return record;
  }

 private:
  Verdict verdict_ = Verdict::foreign;
  Place from_{-1, 0};
  std::span<const std::byte> rest_;
};

}  // namespace vmpi::transport

// What the message path sends between processes. A job's processes are all the same build, so
// records are plain structures, with no padding that could carry stray bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "matching/envelope.hpp"

namespace vmpi {

enum class RecordKind : std::uint16_t { eager, offer, receipt, pull, congestion, onesided };

struct RecordHead {
  RecordKind kind{};
  std::uint16_t detail = 0;  ///< an offer's Protocol, or whether a receipt is a cancellation
  std::int32_t rank = 0;     ///< in the world: the destination, or the one that is congested
};

/// The data follows.
struct EagerRecord {
  RecordHead head;
  ContextId context{};
  std::int32_t source = 0;
  std::int32_t tag = 0;
  std::uint32_t sequence = 0;
  std::int32_t sender = 0;  ///< in the world
};

struct OfferRecord {
  EagerRecord address;
  std::int64_t bytes = 0;
  std::uint64_t request = 0;
};

/// The end of an offer for which no data has to travel.
struct ReceiptRecord {
  RecordHead head;
  std::uint64_t request = 0;
};

/// Asks for an offer's data.
struct PullRecord {
  RecordHead head;
  std::uint64_t request = 0;
  std::int64_t bytes = 0;
  std::uint64_t ticket = 0;
};

struct CongestionRecord {
  RecordHead head;
  std::uint64_t changes = 0;  ///< how often the rank's state has changed: odd means congested
};

using Record = std::variant<EagerRecord, OfferRecord, ReceiptRecord, PullRecord, CongestionRecord>;

/// The most data that an eager record carries.
inline constexpr std::int64_t max_eager_bytes = 16 << 10;

/// Nothing unless the length, the kind and every field that can be judged alone are in range.
std::optional<Record> decode_record(std::span<const std::byte> bytes, int job_size);

}  // namespace vmpi

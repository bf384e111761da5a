#include "matching/records.hpp"

#include <cstring>
#include <type_traits>

namespace vmpi {
namespace {

/// Decodes a T that has at most `most_trailing` bytes after it, if it is `valid`.
template <typename T, typename Valid>
std::optional<Record> decode_as(std::span<const std::byte> bytes, std::size_t most_trailing,
                                Valid valid) {
  static_assert(std::has_unique_object_representations_v<T>);
  if (bytes.size() < sizeof(T) || bytes.size() - sizeof(T) > most_trailing) return std::nullopt;
  T record;
  std::memcpy(&record, bytes.data(), sizeof record);
  if (!valid(record)) return std::nullopt;
  return record;
}

}  // namespace

std::optional<Record> decode_record(std::span<const std::byte> bytes, int job_size) {
  const auto is_rank = [&](std::int32_t rank) { return rank >= 0 && rank < job_size; };
  const auto is_address = [&](const EagerRecord& record) {
    const bool wildcard = record.tag < 0 && record.tag >= MPI_ANY_TAG;
    return is_rank(record.source) && is_rank(record.sender) && !wildcard &&
           static_cast<std::uint64_t>(record.context) >> 63 == 0;
  };
  RecordHead head;
  if (bytes.size() < sizeof head) return std::nullopt;
  std::memcpy(&head, bytes.data(), sizeof head);
  if (!is_rank(head.rank)) return std::nullopt;

  switch (head.kind) {
    case RecordKind::eager: return decode_as<EagerRecord>(bytes, max_eager_bytes, is_address);
    case RecordKind::offer:
      return decode_as<OfferRecord>(bytes, 0, [&](const OfferRecord& record) {
        return is_address(record.address) && record.bytes >= 0 &&
               record.bytes <= max_message_bytes && record.request <= UINT32_MAX &&
               head.detail > static_cast<int>(Protocol::eager) &&
               head.detail <= static_cast<int>(Protocol::withdrawal);
      });
    case RecordKind::receipt:
      return decode_as<ReceiptRecord>(
          bytes, 0, [](const ReceiptRecord& record) { return record.request <= UINT32_MAX; });
    case RecordKind::pull:
      return decode_as<PullRecord>(bytes, 0, [](const PullRecord& record) {
        return record.request <= UINT32_MAX && record.bytes > 0;
      });
    case RecordKind::congestion:
      return decode_as<CongestionRecord>(bytes, 0,
                                         [](const CongestionRecord& /*record*/) { return true; });
    case RecordKind::onesided: break;
  }
  return std::nullopt;
}

}  // namespace vmpi

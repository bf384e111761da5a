// The message path's records: whatever the decoder lets through is safe to use as an index.
#include "matching/records.hpp"

#include <cstdlib>

namespace vmpi {
namespace {

constexpr int job_size = 8;

bool is_rank(int rank) { return rank >= 0 && rank < job_size; }

bool sound(const EagerRecord& record) {
  return is_rank(record.head.rank) && is_rank(record.source) && is_rank(record.sender) &&
         record.tag != MPI_ANY_TAG;
}

bool sound(const OfferRecord& record) {
  const auto protocol = static_cast<Protocol>(record.address.head.detail);
  return sound(record.address) && record.bytes >= 0 && protocol != Protocol::eager &&
         protocol <= Protocol::withdrawal;
}

bool sound(const PullRecord& record) { return is_rank(record.head.rank) && record.bytes > 0; }
bool sound(const auto& record) { return is_rank(record.head.rank); }

}  // namespace
}  // namespace vmpi

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto record = vmpi::decode_record(std::as_bytes(std::span(data, size)), vmpi::job_size);
  const auto check = [size](const auto& decoded) {
    return sizeof decoded <= size && vmpi::sound(decoded);
  };
  if (record && !std::visit(check, *record)) std::abort();
  return 0;
}

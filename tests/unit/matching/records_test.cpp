#include "matching/records.hpp"

#include <doctest/doctest.h>

#include <cstring>
#include <random>
#include <vector>

namespace vmpi {
namespace {

constexpr int job_size = 8;

template <typename T>
bool decodes(const T& record, std::size_t length = sizeof(T)) {
  std::vector<std::byte> bytes(length);
  std::memcpy(bytes.data(), &record, std::min(length, sizeof record));
  return decode_record(bytes, job_size).has_value();
}

TEST_CASE("a record is refused if its length or a field is out of range") {
  const EagerRecord eager{{RecordKind::eager, 0, 7}, ContextId{5}, 1, 2, 3, 4};
  CHECK(decodes(eager, sizeof eager + max_eager_bytes));
  CHECK_FALSE(decodes(eager, sizeof eager + max_eager_bytes + 1));
  CHECK_FALSE(decodes(eager, sizeof eager - 1));
  CHECK_FALSE(decodes(EagerRecord{{RecordKind::eager, 0, job_size}}));
  CHECK_FALSE(decodes(EagerRecord{.head = eager.head, .source = -1}));
  CHECK_FALSE(decodes(EagerRecord{.head = eager.head, .tag = MPI_ANY_TAG}));

  const RecordHead offer{RecordKind::offer, static_cast<int>(Protocol::offer), 0};
  CHECK(decodes(OfferRecord{{offer}, 1 << 30, 9}));
  CHECK_FALSE(decodes(OfferRecord{{offer}, -1, 9}));
  CHECK_FALSE(decodes(OfferRecord{{{RecordKind::offer, 0, 0}}, 1, 9}));
  CHECK_FALSE(decodes(PullRecord{{RecordKind::pull, 0, 0}, 1, 0, 1}));
  CHECK_FALSE(decodes(ReceiptRecord{{RecordKind{99}, 0, 0}, 1}));
}

}  // namespace
}  // namespace vmpi

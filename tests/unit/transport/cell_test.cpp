#include "transport/cell.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace vmpi::transport {
namespace {

TEST_CASE("a cell yields nothing until its last byte has landed, whichever that is") {
  std::minstd_rand random;
  std::vector<std::size_t> order(sizeof(Cell));
  std::iota(order.begin(), order.end(), 0);
  Cell place;
  for (std::uint64_t use = 0; use < 1000; ++use) {
    // Mostly bytes that are the same as last time, or that look like marks.
    std::vector<std::byte> record(use < 500 ? Port::max_written : 1 + use % Port::max_written);
    for (std::byte& byte : record)
      byte = std::byte(std::array<std::uint64_t, 4>{0, 0xff, 0x80, random()}[use / 3 % 4]);
    const Cell written(record, use);

    std::ranges::shuffle(order, random);
    int early = 0;
    for (const std::size_t at : order) {
      early += place.read(use) ? 1 : 0;
      reinterpret_cast<std::byte*>(&place)[at] = reinterpret_cast<const std::byte*>(&written)[at];
    }
    REQUIRE(early == 0);
    const std::optional<Cell::Content> content = place.read(use);
    REQUIRE(content.has_value());
    REQUIRE(std::ranges::equal(std::span(content->bytes).first(content->size), record));
  }
}

}  // namespace
}  // namespace vmpi::transport

#include "image/memory/regions.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "image/memory/slots.hpp"

namespace vmpi::image {
namespace {

TEST_CASE("regions agree with a record of each page") {
  constexpr int pages = 48;
  constexpr int unmapped = -1;
  std::array<int, pages> model{};
  model.fill(unmapped);
  Regions regions;
  std::mt19937 random(1);
  for (int step = 0; step < 2000; ++step) {
    const std::size_t first = random() % pages;
    const std::size_t count = 1 + random() % std::min<std::size_t>(pages - first, 8);
    const Address begin = first * page_size;
    const Address end = begin + count * page_size;
    const int protection = static_cast<int>(random() % 3);
    int* const from = &model[first];
    if (step % 3 == 0) {
      regions.add(begin, {end, protection});
      std::fill_n(from, count, protection);
    } else if (step % 3 == 1) {
      regions.protect(begin, end, protection);
      std::fill(from, std::find(from, from + count, unmapped), protection);
    } else {
      regions.remove(begin, std::min(end, begin + 3 * page_size));
      std::fill_n(from, std::min<std::size_t>(count, 3), unmapped);
    }

    std::size_t runs = 0;
    for (std::size_t page = 0; page < pages; ++page) {
      const std::optional<Region> region = regions.from(page * page_size);
      REQUIRE((region ? region->protection : unmapped) == model[page]);
      if (region && (page == 0 || model[page - 1] != model[page])) ++runs;
    }
    CHECK(regions.size() == runs);
    const auto gap = std::search_n(model.begin(), model.end(), count, unmapped) - model.begin();
    CHECK(regions.find_gap(0, pages * page_size, end - begin).value_or(pages * page_size) ==
          gap * page_size);
  }
}

TEST_CASE("slots are disjoint, below the limit, and hold their stacks") {
  constexpr std::size_t stack = std::size_t{256} << 20;
  for (const int ranks : {1, 3, 4096, 65536}) {
    const Slots slots(ranks, stack, ~std::uint64_t{0});
    Address end = slots.shared_page() + page_size;
    for (int rank = 0; rank < ranks; ++rank) {
      const Slot slot = slots[rank];
      REQUIRE(slot.begin >= end);
      REQUIRE(slot.stack_top >= slot.begin + stack_guard_size + stack);
      REQUIRE((slot.stack_top < slot.executable && slot.executable < slot.end));
      end = slot.end;
    }
    CHECK(end <= slots_limit);
  }
  CHECK_THROWS_AS(Slots(65536, 8 * stack, 0), std::runtime_error);
}

}  // namespace
}  // namespace vmpi::image

#include "support/flat_map.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>

namespace vmpi {
namespace {

TEST_CASE("a flat map agrees with std::map through random inserts and erases") {
  std::mt19937_64 random(1);
  for (const std::uint64_t keys : {3, 40, 3000}) {
    FlatMap<int> map;
    std::map<std::uint64_t, int> model;
    for (int step = 0; step < 20000; ++step) {
      const std::uint64_t key = random() % keys * 0x100000010U;
      auto* entry = map.find(key);
      REQUIRE((entry != nullptr) == model.contains(key));
      if (entry != nullptr) REQUIRE(entry->value == model[key]);
      if (entry != nullptr && random() % 2 == 0) {
        map.erase(*entry);
        model.erase(key);
      } else {
        map[key] = model[key] = step;
      }
    }
    std::map<std::uint64_t, int> visited;
    map.for_each([&](std::uint64_t key, int value) { visited[key] = value; });
    CHECK(visited == model);
  }
}

}  // namespace
}  // namespace vmpi

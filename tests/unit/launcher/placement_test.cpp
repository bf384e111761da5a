#include "launcher/placement.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace vmpi::launcher {
namespace {

using Numbers = std::vector<int>;

TEST_CASE("blocks follow the number of workers") {
  const Layout layout = place_ranks("block", 8, {1, 3}, 1);
  CHECK(layout.workers == 3);
  CHECK(layout.process_of == Numbers{0, 0, 1, 1, 1, 1, 1, 1});
  CHECK(layout.worker_of == Numbers{0, 0, 0, 0, 1, 1, 2, 2});
}

TEST_CASE("cycles go through the processes first") {
  const Layout layout = place_ranks("cyclic", 6, {2, 1}, 0);
  CHECK(layout.process_of == Numbers{0, 1, 0, 1, 0, 1});
  CHECK(layout.worker_of == Numbers{0, 0, 1, 0, 0, 0});
}

TEST_CASE("every process gets a rank, however unequal they are") {
  for (const Numbers& workers : {Numbers{64, 1, 1}, Numbers{1, 1, 64}, Numbers{1, 64, 1}}) {
    for (int ranks = 3; ranks < 80; ++ranks) {
      const Numbers process_of = place_ranks("block", ranks, workers, 0).process_of;
      CHECK(std::ssize(process_of) == ranks);
      for (const int process : {0, 1, 2}) CHECK(std::ranges::count(process_of, process) > 0);
    }
  }
}

}  // namespace
}  // namespace vmpi::launcher

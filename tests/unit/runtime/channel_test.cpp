#include "runtime/channel.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <span>
#include <thread>

#include "runtime/scheduler.hpp"

namespace vmpi {
namespace {

std::uint32_t packets_read = 0;
std::uint32_t packets_wrong = 0;

/// A packet's words are its length and then, as a trap, stamps that are yet to come.
void check_packet(Worker& /*here*/, std::byte* body) {
  const auto* words = reinterpret_cast<std::uint32_t*>(body);
  ++packets_read;
  for (std::uint32_t i = 1; i < words[0]; ++i)
    packets_wrong += words[i] != packets_read + i ? 1 : 0;
}

TEST_CASE("packets of any size arrive whole and in order, however far the sender runs ahead") {
  constexpr std::uint32_t packets = 20000;
  Scheduler scheduler(Layout::blocks(1, 1));
  int workers = 2;
  SUBCASE("in large chunks") {}
  SUBCASE("in chunks smaller than some packets") { workers = 200; }
  packets_read = packets_wrong = 0;
  Channel channel(workers);
  const std::jthread sender([&] {
    std::mt19937 random(1);
    for (std::uint32_t number = 1; number <= packets; ++number) {
      const std::uint32_t length = 1 + random() % (number % 64 == 0 ? Channel::max_body / 4 : 200);
      const std::size_t bytes = std::size_t{4} * length;
      auto* words = reinterpret_cast<std::uint32_t*>(channel.reserve(bytes));
      words[0] = length;
      for (std::uint32_t i = 1; i < length; ++i) words[i] = number + i;
      channel.publish(check_packet, bytes);
    }
  });
  while (packets_read < packets) {
    if (channel.has_packet()) channel.handle_packet(scheduler.worker(0));
  }
  CHECK(packets_wrong == 0);
  CHECK_FALSE(channel.has_packet());
}

}  // namespace
}  // namespace vmpi

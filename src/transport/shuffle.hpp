#pragma once

#include <cstdint>
#include <map>
#include <random>

#include "transport/endpoint.hpp"

namespace vmpi::transport {

/// Plays a network that delays and reorders, for tests.
class Shuffle {
 public:
  explicit Shuffle(std::uint64_t seed) : random_(seed) {}

  bool one_in(unsigned count) { return random_() % count == 0; }

  /// Where to split a write in two, each of which may be detained; zero half of the time.
  std::size_t tear(std::size_t bytes) { return one_in(2) ? 0 : random_() % bytes; }

  /// Keeps every other send for a while: mostly less than 0.2 ms, now and then up to 3 ms.
  bool detains(Operation& send) {
    if (one_in(2)) return false;
    const unsigned longest = one_in(64) ? 3000 : 200;
    detained_.emplace(Clock::now() + std::chrono::microseconds(random_() % longest), &send);
    return true;
  }

  [[nodiscard]] Time next_release() const {
    return detained_.empty() ? Time::max() : detained_.begin()->first;
  }

  /// Null if none is due.
  Operation* release() {
    if (next_release() > Clock::now()) return nullptr;
    return detained_.extract(detained_.begin()).mapped();
  }

 private:
  std::mt19937_64 random_;
  std::multimap<Time, Operation*> detained_;
};

}  // namespace vmpi::transport

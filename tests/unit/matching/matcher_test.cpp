#include "matching/matcher.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

#include "matching/mailbox.hpp"

namespace vmpi {
namespace {

bool fits(int source, int tag, const Envelope& envelope) {
  return (source == MPI_ANY_SOURCE || source == envelope.source) &&
         (tag == MPI_ANY_TAG || tag == envelope.tag);
}

/// Removes and returns the first element that satisfies `wanted`: the standard's rule, spelled out.
template <typename T, typename Wanted>
T* take_first(std::vector<T*>& queue, Wanted wanted) {
  const auto found = std::ranges::find_if(queue, wanted);
  if (found == queue.end()) return nullptr;
  T* element = *found;
  queue.erase(found);
  return element;
}

TEST_CASE("hashed matching pairs what a walk of two lists would pair") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
    const unsigned sources = 1 + below(12);
    const unsigned tags = 1 + below(12);
    const int wildcard_percent = below(4) * 15;
    Matcher matcher;
    std::deque<Message> messages;
    std::deque<Request> receives;
    std::vector<Message*> kept;
    std::vector<Request*> posted;
    for (int step = 0; step < 2000; ++step) {
      // Each side runs ahead in turn, so that both queues get long and then drain.
      if (below(100) < (step / 200 % 2 == 0 ? 80 : 20)) {
        Message& message = messages.emplace_back();
        message.envelope = {.source = below(sources), .tag = below(tags)};
        Request* expected =
            take_first(posted, [&](Request* r) { return fits(r->peer, r->tag, message.envelope); });
        REQUIRE(matcher.take_receive(message.envelope.source, message.envelope.tag) == expected);
        if (expected != nullptr) continue;
        matcher.keep(message);
        kept.push_back(&message);
      } else if (!posted.empty() && below(10) == 0) {
        Request* cancelled = posted[below(posted.size())];
        matcher.withdraw(*cancelled);
        std::erase(posted, cancelled);
      } else {
        Request& receive = receives.emplace_back();
        receive.peer = below(100) < wildcard_percent ? MPI_ANY_SOURCE : below(sources);
        receive.tag = below(100) < wildcard_percent ? MPI_ANY_TAG : below(tags);
        Message* expected = take_first(
            kept, [&](Message* m) { return fits(receive.peer, receive.tag, m->envelope); });
        REQUIRE(matcher.find(receive.peer, receive.tag) == expected);
        if (expected != nullptr) {
          matcher.remove(*expected);
        } else {
          matcher.post(receive);
          posted.push_back(&receive);
        }
      }
    }
  }
}

}  // namespace
}  // namespace vmpi

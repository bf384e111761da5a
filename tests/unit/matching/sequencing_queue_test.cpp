#include "matching/sequencing_queue.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "matching/message.hpp"

namespace vmpi {
namespace {

TEST_CASE("any order of arrival gives each source's messages in the order sent") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int members = 1 << (seed % 12);
    std::map<int, SequencingQueue> senders;
    std::map<int, std::vector<int>> sent;
    std::vector<Message> messages(600);
    for (int label = 0; Message & message : messages) {
      const auto source = static_cast<int>(random() % members);
      SequencingQueue& sender = senders.try_emplace(source, members).first->second;
      message.envelope = {.source = source, .tag = label, .sequence = sender.number_outgoing(0)};
      sent[source].push_back(label++);
    }
    std::ranges::shuffle(messages, random);

    SequencingQueue queue(members);
    std::map<int, std::vector<int>> delivered;
    for (Message& message : messages) {
      const int source = message.envelope.source;
      if (!queue.admit(source, message.envelope.sequence)) {
        queue.hold(message);
        continue;
      }
      for (Message* next = &message; next != nullptr; next = queue.release(source)) {
        delivered[source].push_back(next->envelope.tag);
      }
    }
    CHECK(delivered == sent);
    CHECK(queue.peer_records() <= members);
  }
}

TEST_CASE("a queue for a huge communicator has records only for the peers in contact") {
  SequencingQueue queue(1 << 20);
  for (const int peer : {0, 1, 1024, 1 << 19}) {
    CHECK(queue.number_outgoing(peer) == 0);
    CHECK(queue.number_outgoing(peer) == 1);
    CHECK(queue.admit(peer, 0));
  }
  CHECK(queue.peer_records() == 4);
}

}  // namespace
}  // namespace vmpi

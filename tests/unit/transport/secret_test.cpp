// Endpoints of the test's own, on loopback, of which one does not know the secret.
#include <doctest/doctest.h>

#include "transport/node.hpp"
#include "transport/quarantine.hpp"
#include "transport/transfers.hpp"

namespace vmpi::transport {
namespace {

struct Parties {
  Parties() {
    const Quarantine quarantine(/*one_host=*/true);
    provider.emplace(options, 3);
    const auto report = [this](int, std::string reason) { failures.push_back(std::move(reason)); };
    receiver.emplace(*provider, options, directory, Place{0, 0}, report);
    member.emplace(*provider, options, directory, Place{1, 0}, report);
    // It claims to be the member, and its secret is wrong in one bit.
    wrong.secret[1] ^= 1U << 20;
    stranger.emplace(*provider, wrong, directory, Place{1, 0}, [](int, const std::string&) {});
    directory.add_process({receiver->endpoint().address()});
    directory.add_process({member->endpoint().address()});
  }

  static void send(Courier& courier, char letter) {
    *courier.append(courier.lane(0), Kind::data, 1) = std::byte(letter);
    courier.flush(courier.lane(0));
  }

  void advance_until(const auto& condition) {
    while (!condition()) {
      for (auto* courier : {&stranger, &member, &receiver}) (*courier)->advance();
      packets += receiver->read_arrivals([this](Place, const Record& record) {
        letters += static_cast<char>(record.bytes[0]);
        return true;
      });
    }
  }

  NetworkOptions options = options_for("tcp");
  NetworkOptions wrong = options;
  std::vector<std::string> failures;
  std::string letters;
  int packets = 0;
  Directory directory;
  std::optional<Provider> provider;
  std::optional<Courier> receiver;
  std::optional<Courier> member;
  std::optional<Courier> stranger;
};

TEST_CASE_FIXTURE(Parties, "packets without the secret are dropped, and harm nothing") {
  for (int i = 0; i < 100; ++i) send(*stranger, 's');
  advance_until([&] { return packets > 0 && stranger->drained(); });
  send(*member, 'm');
  advance_until([&] { return !letters.empty(); });
  CHECK(letters == "m");
  CHECK(failures.empty());
}

TEST_CASE_FIXTURE(Parties, "a packet too long for a receive buffer does not end the job") {
  std::vector<std::byte> bytes(max_packet + 1);
  Operation oversized;
  oversized.buffer = bytes;
  fi_addr_t address = 0;
  REQUIRE(stranger->endpoint().resolve(directory.address_of(0), address) == 0);
  Operations ended;
  bool posted = false;
  while (ended.empty()) {
    posted = posted || stranger->endpoint().post(oversized, address) == 0;
    stranger->endpoint().collect(ended);
    receiver->advance();
  }
  send(*member, 'm');
  advance_until([&] { return !letters.empty(); });
  CHECK(letters == "m");
  CHECK(failures.empty());
}

TEST_CASE_FIXTURE(Parties, "a bulk transfer without the secret does not reach the buffer") {
  Transfers receiving(*receiver, options.secret);
  Transfers honest(*member, options.secret);
  Transfers dishonest(*stranger, wrong.secret);
  const auto finished = [](Transfers& transfers) {
    return [&transfers] {
      transfers.advance(nullptr);
      return transfers.in_progress() == 0;
    };
  };
  Completion unused;
  std::string buffer = "....";
  const std::uint64_t ticket =
      receiving.receive(1, std::as_writable_bytes(std::span(buffer)), unused);
  dishonest.send(0, ticket, std::as_bytes(std::span("evil", 4)), unused);
  advance_until(finished(dishonest));
  honest.send(0, ticket, std::as_bytes(std::span("good", 4)), unused);
  advance_until(finished(receiving));
  CHECK(buffer == "good");
  CHECK(failures.empty());
}

}  // namespace
}  // namespace vmpi::transport

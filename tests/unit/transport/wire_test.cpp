#include "transport/wire.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace vmpi::transport {
namespace {

using Verdict = Decoder::Verdict;

constexpr Secret secret = {11, 22};
constexpr int workers[] = {1, 3};

/// A packet with one record, whose bytes are all `filler`.
std::vector<std::byte> packet(PacketHeader header, RecordHeader record, int filler = 0) {
  std::vector bytes(sizeof header + footprint(record.size), std::byte(filler));
  std::memcpy(bytes.data(), &header, sizeof header);
  std::memcpy(bytes.data() + sizeof header, &record, sizeof record);
  return bytes;
}

Verdict judge(std::span<const std::byte> bytes) {
  return Decoder(bytes, secret, workers).verdict();
}

constexpr PacketHeader good_header{secret, 1, 2};
constexpr RecordHeader good_record{5, Kind::data, 9};

TEST_CASE("a sound packet gives its sender and its records") {
  const auto bytes = packet(good_header, good_record);
  Decoder decoder(bytes, secret, workers);
  CHECK(decoder.from().process == 1);
  CHECK(decoder.from().worker == 2);
  REQUIRE(decoder.has_record());
  const Record record = decoder.take_record();
  CHECK(record.number == 9);
  CHECK(record.bytes.size() == 5);
  CHECK(!decoder.has_record());
}

TEST_CASE("a packet without the whole secret is foreign, however wrong the rest") {
  CHECK(judge(packet({{10, 22}, 1, 2}, good_record)) == Verdict::foreign);
  CHECK(judge(packet({{11, 23}, 99, 2}, good_record)) == Verdict::foreign);
  CHECK(judge({}) == Verdict::foreign);
}

TEST_CASE("wrong indices, kinds and lengths make a packet malformed") {
  CHECK(judge(packet({secret, 2, 0}, good_record)) == Verdict::malformed);
  CHECK(judge(packet({secret, 0, 1}, good_record)) == Verdict::malformed);
  CHECK(judge(packet(good_header, {0, Kind{99}, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {Port::max_record + 1, Kind::data, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {7, Kind::request, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {8, Kind::grant, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {4, Kind::credit, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {3, Kind::failure, 0})) == Verdict::malformed);
  CHECK(judge(packet(good_header, {4, Kind::failure, 0}, 1)) == Verdict::malformed);
  CHECK(judge(packet(good_header, {4, Kind::failure, 0}, 0)) == Verdict::sound);
  const auto whole = packet(good_header, good_record);
  for (std::size_t size = sizeof(PacketHeader) + 1; size < whole.size(); ++size) {
    CHECK(judge(std::span(whole).first(size)) == Verdict::malformed);
  }
}

}  // namespace
}  // namespace vmpi::transport

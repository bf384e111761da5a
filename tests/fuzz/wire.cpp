// Whatever the bytes, the decoder hands out only records that lie inside a packet with the secret.
#include "transport/wire.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace {

using namespace vmpi;
using namespace vmpi::transport;

constexpr Secret secret = {0x0123'4567'89ab'cdef, 0xfedc'ba98'7654'3210};
constexpr int workers[] = {2, 1, 3};

void require(bool condition) {
  if (!condition) std::abort();
}

void decode(std::span<const std::byte> packet) {
  Decoder decoder(packet, secret, workers);
  const bool has_secret = packet.size() >= sizeof(PacketHeader) && load<Secret>(packet) == secret;
  require(has_secret == (decoder.verdict() != Decoder::Verdict::foreign));
  const Place from = decoder.from();
  require(from.process >= -1 && from.process < 3);
  if (decoder.verdict() != Decoder::Verdict::sound) return require(!decoder.has_record());

  require(from.process >= 0 && from.worker >= 0 && from.worker < workers[from.process]);
  std::size_t end = sizeof(PacketHeader);
  while (decoder.has_record()) {
    const Record record = decoder.take_record();
    require(end % 8 == 0 && record.bytes.data() == packet.data() + end + sizeof(RecordHeader));
    end += footprint(record.bytes.size());
    require(end <= packet.size() && record.bytes.size() <= Port::max_record);
    require(record.kind <= Kind::release);
    if (record.kind == Kind::request || record.kind == Kind::clearance) {
      require(record.bytes.size() == 8);
    } else if (record.kind == Kind::failure) {
      require(record.bytes.size() >= 4 && load<std::uint32_t>(record.bytes) < 3);
    }
  }
  require(end == packet.size());
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto input = std::as_bytes(std::span(data, size));
  decode(input);
  // No fuzzer guesses the secret.
  std::vector<std::byte> packet(sizeof secret + size);
  std::memcpy(packet.data(), &secret, sizeof secret);
  std::ranges::copy(input, packet.begin() + sizeof secret);
  decode(packet);
  return 0;
}

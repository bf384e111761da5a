// Any bytes, as requests to vmpirun's PMI server and as words of a reply.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "bootstrap/pmi_server.hpp"

namespace {

using namespace vmpi::bootstrap;

struct Listener final : PmiServer::Listener {
  void reply(int /*process*/, const std::string& line) override {
    if (!PmiLine(line).word("cmd") || line.find('\n') != std::string::npos) std::abort();
  }
  void joined(int /*process*/) override {}
  void finished(int /*process*/) override {}
  void handed_in(int /*status*/, const std::string& /*report*/) override {}
};

/// Small bytes stand for the protocol's words, so that random input gets past the first check.
std::string spell(std::string_view input) {
  constexpr std::array words{"",         "\ncmd=put ", "\ncmd=get ",     "\ncmd=barrier_in ",
                             " key=",    " value=",    "\ncmd=verdict ", " status=1",
                             " report=", "6f"};
  std::string text = "cmd=init ";
  for (const unsigned char byte : input) {
    text += byte < words.size() ? std::string(words[byte]) : std::string(1, byte);
  }
  return text + '\n';
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (from_hex(to_hex(input)) != input) std::abort();
  if (const auto bytes = from_hex(input); bytes && to_hex(*bytes) != input) std::abort();
  Listener listener;
  try {
    PmiServer(1, listener).receive(0, spell(input));
  } catch (const std::runtime_error&) {
    // Refusing is right.
  }
  return 0;
}

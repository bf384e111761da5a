// Whatever decodes as a report or an order is exactly what encoding it gives.
#include <cstdlib>

#include "launcher/job/messages.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto message = vmpi::launcher::decode(bytes, 8);
  if (message && vmpi::launcher::encode(*message) != bytes) std::abort();
  return 0;
}

#include "transport/options.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace vmpi {

std::optional<std::uint64_t> shuffle_seed_from_environment() {
  const char* value = std::getenv("VMPI_TEST_SHUFFLE");
  if (value == nullptr || *value == '\0') return std::nullopt;
  const std::string_view text = value;
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || end != text.end()) {
    throw std::runtime_error(fmt::format("VMPI_TEST_SHUFFLE is '{}', not a whole number", text));
  }
  return seed;
}

}  // namespace vmpi

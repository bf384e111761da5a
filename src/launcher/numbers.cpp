#include "launcher/numbers.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace vmpi::launcher {
namespace {

constexpr std::string_view unit_letters = "KMGT";

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}

/// The power of two that `text` stands for.
std::optional<int> parse_unit(std::string_view text) {
  std::string unit(text);
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.empty() || unit == "B") return 0;
  const std::size_t index = unit_letters.find(unit.front());
  unit.erase(0, 1);
  if (index == std::string_view::npos || !(unit.empty() || unit == "B" || unit == "IB")) return {};
  return 10 * (static_cast<int>(index) + 1);
}

}  // namespace

std::optional<int> parse_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (!starts_with_digit(text) || error != std::errc() || end != text.end()) return {};
  return count;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (!starts_with_digit(text) || error != std::errc()) return {};
  std::string_view unit(end, text.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  const std::optional<int> power = parse_unit(unit);
  if (!power) return {};
  const double bytes = std::ldexp(number, *power);
  constexpr double inexact_from = 0x1p53;
  if (bytes >= inexact_from) return {};
  return static_cast<std::uint64_t>(bytes);
}

std::string format_size(std::uint64_t bytes) {
  std::string unit;
  for (const char letter : unit_letters) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = letter;
  }
  return std::to_string(bytes) + unit;
}

}  // namespace vmpi::launcher

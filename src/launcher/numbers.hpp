// Numbers as users type them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vmpi::launcher {

/// Decimal digits and nothing else.
std::optional<int> parse_count(std::string_view text);

/// Bytes, from such as "65536", "512K", "1.5G", "64MB" or "64 MiB". Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// The shortest exact spelling that parse_size reads.
std::string format_size(std::uint64_t bytes);

}  // namespace vmpi::launcher

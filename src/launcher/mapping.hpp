// Mapping files: line by line, the worker that each rank starts on.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vmpi::launcher {

/// For each rank, its worker. Throws a Refusal that names the file, by `name`, and the line.
std::vector<int> parse_mapping(std::string_view text, std::string_view name, int ranks,
                               int workers);

std::vector<int> read_mapping(const std::string& path, int ranks, int workers);

}  // namespace vmpi::launcher

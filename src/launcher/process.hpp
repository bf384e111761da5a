// What the calling process was started from and with.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vmpi::launcher {

/// The path of a file of this installation, given its path from the executable's folder.
std::string installed_file(std::string_view relative_path);

/// The environment, as NAME=VALUE, less the variables that differ from rank to rank.
std::vector<std::string> common_environment();

/// Those variables.
std::vector<std::string> rank_environment(int rank, int ranks);

}  // namespace vmpi::launcher

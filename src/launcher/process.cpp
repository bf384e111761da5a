#include "launcher/process.hpp"

#include <unistd.h>

#include <filesystem>

#include "api/gate.h"

namespace vmpi::launcher {
namespace {

constexpr const char* rank_variable = "VMPI_RANK=";
constexpr const char* size_variable = "VMPI_SIZE=";

}  // namespace

std::string installed_file(std::string_view relative_path) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return (folder / relative_path).lexically_normal();
}

std::vector<std::string> common_environment() {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with(rank_variable) && !text.starts_with(size_variable) &&
        !text.starts_with(VMPI_UNCLAIMED_VARIABLE "=")) {
      environment.emplace_back(text);
    }
  }
  return environment;
}

std::vector<std::string> rank_environment(int rank, int ranks) {
  return {rank_variable + std::to_string(rank), size_variable + std::to_string(ranks)};
}

}  // namespace vmpi::launcher

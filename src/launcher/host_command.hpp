// What vmpirun tells vmpi-host. It all travels in the command line, which ranks never see.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vmpi::launcher {

struct HostCommand {
  std::string program;             ///< as found in PATH
  std::uint64_t stack_limit = 0;   ///< for the ranks; the host's own is lower
  std::string preload;             ///< a library for the ranks' LD_PRELOAD, or empty
  std::vector<std::string> words;  ///< vmpirun's own arguments

  [[nodiscard]] std::vector<std::string> to_arguments() const;
  static HostCommand from_arguments(const std::vector<std::string>& arguments);
};

/// Does nothing if `value` is empty.
void set_variable(std::vector<std::string>& environment, const std::string& name,
                  const std::string& value);

/// Puts `library`, unless it is empty, last in the LD_PRELOAD of `environment`, so that profiling
/// libraries that the user preloads still come before it.
void add_preload(std::vector<std::string>& environment, const std::string& library);

}  // namespace vmpi::launcher

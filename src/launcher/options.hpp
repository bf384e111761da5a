// vmpirun's command line. The only module that knows CLI11.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "communicators/barrier_method.hpp"

namespace vmpi::launcher {

struct Options {
  std::optional<int> ranks;
  std::optional<int> workers;
  std::optional<int> processes;
  std::vector<std::string> hosts;
  std::string provider;
  std::string network_interface;
  BarrierMethod barrier = default_barrier_method;
  bool balance = true;
  std::string mapping = "block";
  std::optional<std::uint64_t> stack_size;  ///< may be RLIM_INFINITY
  bool tag_output = false;
  bool native = false;
  std::vector<std::string> command;  ///< the program as it was typed, and its arguments

  /// The text that --help or --version asks for. If there is one, there is no job.
  std::string answer;
};

/// Reads the words after "vmpirun", and the VMPI_ variables. Throws a Refusal.
Options parse_options(const std::vector<std::string>& words);

}  // namespace vmpi::launcher

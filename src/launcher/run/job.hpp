#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vmpi::launcher {

/// The processes that one vmpirun starts.
struct Job {
  enum class Kind {
    images,    ///< each is vmpi-host
    native,    ///< each is the program itself, and a rank
    in_place,  ///< one that takes vmpirun's place, since another launcher looks after it
  };

  Kind kind = Kind::images;
  std::string path;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::uint64_t stack_limit = 0;
  int processes = 1;
  bool tag_output = false;  ///< for native ranks
  std::string only_name{};  ///< for messages, if there is one process
};

}  // namespace vmpi::launcher

// The program that the user named. The only module that knows libelf.
#pragma once

#include <string>
#include <vector>

namespace vmpi::launcher {

/// The file that a shell would run for `name`. Throws a Refusal.
std::string find_program(const std::string& name);

/// Every runnable file of that name in PATH, in order.
std::vector<std::string> find_in_path(const std::string& name);

/// What an executable asks of the dynamic loader. Empty for a script or a static executable.
struct Linkage {
  std::vector<std::string> needed;
  /// Where the loader will look for those before it tries the system's folders.
  std::vector<std::string> search_path;
  bool sanitized = false;
};

Linkage read_linkage(const std::string& path);

}  // namespace vmpi::launcher

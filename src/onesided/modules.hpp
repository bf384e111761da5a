// The files that a rank has loaded, read from its own loader's list whenever they are needed. So
// the answer is current whatever the rank has opened or closed, and the rank need not be in MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "onesided/records.hpp"

namespace vmpi::onesided {

/// Addresses in the rank's own memory.
struct Loader {
  const void* rendezvous = nullptr;  ///< `struct r_debug` of <link.h>
  const void* program_headers = nullptr;
  std::size_t program_header_count = 0;
};

struct Module {
  /// Whether these bytes, counted from `bias`, are data that the program may write.
  [[nodiscard]] bool has_data(std::uint64_t offset, std::uint64_t bytes) const;

  struct Range {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  ModuleId id;
  std::string path;  ///< empty for the program
  std::uintptr_t bias = 0;
  std::vector<Range> writable;
  Range protected_after_loading;
};

/// Needs an EngineScope. A file that is being unloaded meanwhile may be left out.
std::vector<Module> list_modules(const Loader& loader);

}  // namespace vmpi::onesided

#include "support/check.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/thread_pointer.hpp"

namespace vmpi {

void broken_invariant(const char* condition, const char* file, int line) {
  const EngineScope scope;
  fmt::print(stderr, "vmpi: internal error at {}:{}: expected {}\n", file, line, condition);
  std::abort();
}

}  // namespace vmpi

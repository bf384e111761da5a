// Broken invariants: vmpi's own bugs, as opposed to a caller's mistakes (error.hpp).
#pragma once

namespace vmpi {

[[noreturn, gnu::cold]] void broken_invariant(const char* condition, const char* file, int line);

}  // namespace vmpi

#define VMPI_CHECK(condition)         \
  (__builtin_expect(!!(condition), 1) \
       ? void()                       \
       : ::vmpi::broken_invariant(#condition, __FILE_NAME__, __LINE__))

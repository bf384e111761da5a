// Arithmetic on sizes and displacements, which refuses a datatype that 64 bits cannot describe.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "support/error.hpp"

namespace vmpi::checked {

[[noreturn]] inline void overflow(std::int64_t left, char operation, std::int64_t right) {
  fail(MPI_ERR_VALUE_TOO_LARGE, "the datatype is too large: {} {} {} does not fit in 64 bits", left,
       operation, right);
}

inline std::int64_t add(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(left, right, &result)) overflow(left, '+', right);
  return result;
}

inline std::int64_t subtract(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (__builtin_sub_overflow(left, right, &result)) overflow(left, '-', right);
  return result;
}

inline std::int64_t multiply(std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result)) overflow(left, '*', right);
  return result;
}

}  // namespace vmpi::checked

#pragma once

#include <cstdint>

namespace vmpi {

/// What reduction operators see in a predefined datatype.
enum class Representation : std::uint8_t {
  // clang-format off
  opaque, byte,
  int8, int16, int32, int64, int128,
  uint8, uint16, uint32, uint64,
  logical8, logical16, logical32, logical64, logical128,
  real16, real32, real64, real128, long_double,
  complex16, complex32, complex64, complex128, long_double_complex,  // Named by one part's bits.
  short_int, int_int, long_int, float_int, double_int, long_double_int, float_float, double_double,
  // clang-format on
};

inline constexpr int representation_count = static_cast<int>(Representation::double_double) + 1;

}  // namespace vmpi

// The reduction loops, compiled once for each instruction set.
//
// Everything here has internal linkage and calls nothing inline from elsewhere. Otherwise the
// linker could keep the AVX-512 copy of a function for all of its callers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "datatypes/kernel_table.hpp"

namespace vmpi {
namespace {

// Each operator takes two scalars or two vectors.
// clang-format off
struct Sum { static auto of(auto a, auto b) { return a + b; } };
struct Minimum { static auto of(auto a, auto b) { return a < b ? a : b; } };
struct Maximum { static auto of(auto a, auto b) { return a > b ? a : b; } };
struct BitAnd { static auto of(auto a, auto b) { return a & b; } };
struct BitOr { static auto of(auto a, auto b) { return a | b; } };
struct BitXor { static auto of(auto a, auto b) { return a ^ b; } };
// clang-format on

struct Product {
  static auto of(auto a, auto b) { return a * b; }
  // Promoted to int, these could overflow.
  static unsigned of(std::uint16_t a, std::uint16_t b) { return unsigned{a} * b; }
};

template <typename Bitwise>
struct Logical {
  static auto of(auto a, auto b) { return Bitwise::of(a != 0, b != 0) & 1; }
};

template <typename T>
T load(const void* array, std::size_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + offset, sizeof value);
  return value;
}

template <typename T>
void store(void* array, std::size_t offset, T value) {
  char* place = static_cast<char*>(array) + offset;
  if constexpr (std::is_same_v<T, long double> && __LDBL_MANT_DIG__ == 64) {
    // The x87 format fills ten bytes. The rest would be whatever the stack held.
    constexpr std::size_t significant = 10;
    std::memcpy(place, &value, significant);
    std::memset(place + significant, 0, sizeof value - significant);
  } else {
    std::memcpy(place, &value, sizeof value);
  }
}

/// Combines every whole T from `offset` up to `end`, and returns where it stopped.
template <typename Op, typename T>
[[gnu::always_inline]] inline std::size_t combine(const void* left, const void* right, void* out,
                                                  std::size_t offset, std::size_t end) {
  for (; offset + sizeof(T) <= end; offset += sizeof(T)) {
    store(out, offset, (T)Op::of(load<T>(left, offset), load<T>(right, offset)));
  }
  return offset;
}

template <typename T, int Width>
struct VectorOf {
  using Type [[gnu::vector_size(Width)]] = T;
};

/// Each element is `Parts` values of T. `Width` is a vector's bytes, or zero to use none.
template <typename Op, typename T, int Width, int Parts = 1>
void kernel(const void* left, const void* right, void* out, std::int64_t count) {
  const std::size_t end = count * Parts * sizeof(T);
  std::size_t offset = 0;
  if constexpr (Width != 0) {
    offset = combine<Op, typename VectorOf<T, Width>::Type>(left, right, out, 0, end);
  }
  combine<Op, T>(left, right, out, offset, end);
}

template <typename T, int Width>
void install_arithmetic(Kernels& kernels) {
  kernels.sum = kernel<Sum, T, Width>;
  kernels.product = kernel<Product, T, Width>;
}

template <typename T, int Width>
void install_ordering(Kernels& kernels) {
  kernels.minimum = kernel<Minimum, T, Width>;
  kernels.maximum = kernel<Maximum, T, Width>;
}

template <typename T, int Width>
void install_bitwise(Kernels& kernels) {
  kernels.bit_and = kernel<BitAnd, T, Width>;
  kernels.bit_or = kernel<BitOr, T, Width>;
  kernels.bit_xor = kernel<BitXor, T, Width>;
}

template <typename T, int Width>
void install_logical(Kernels& kernels) {
  kernels.logical_and = kernel<Logical<BitAnd>, T, Width>;
  kernels.logical_or = kernel<Logical<BitOr>, T, Width>;
  kernels.logical_xor = kernel<Logical<BitXor>, T, Width>;
}

/// Only the ordering depends on the sign. The rest is unsigned, so that overflow wraps around.
template <typename T, typename Unsigned, int Width>
void install_integer(Kernels& kernels) {
  install_ordering<T, Width>(kernels);
  install_arithmetic<Unsigned, Width>(kernels);
  install_bitwise<Unsigned, Width>(kernels);
  install_logical<Unsigned, Width>(kernels);
}

template <typename T, int Width>
void install_real(Kernels& real, Kernels& complex) {
  install_arithmetic<T, Width>(real);
  install_ordering<T, Width>(real);
  complex.sum = kernel<Sum, T, Width, 2>;
}

template <typename Unsigned, int Width>
void install_integers(Kernels& with_sign, Kernels& without_sign, Kernels& logical) {
  install_integer<std::make_signed_t<Unsigned>, Unsigned, Width>(with_sign);
  install_integer<Unsigned, Unsigned, Width>(without_sign);
  install_logical<Unsigned, Width>(logical);
}

template <int Width>
void install_vector_kernels(Kernels* table) {
  using enum Representation;
  const auto row = [=](Representation r) -> Kernels& { return table[static_cast<int>(r)]; };
  install_bitwise<std::uint8_t, Width>(row(byte));
  install_integers<std::uint8_t, Width>(row(int8), row(uint8), row(logical8));
  install_integers<std::uint16_t, Width>(row(int16), row(uint16), row(logical16));
  install_integers<std::uint32_t, Width>(row(int32), row(uint32), row(logical32));
  install_integers<std::uint64_t, Width>(row(int64), row(uint64), row(logical64));
  install_real<float, Width>(row(real32), row(complex32));
  install_real<double, Width>(row(real64), row(complex64));
}

}  // namespace
}  // namespace vmpi

#include "datatypes/reduction.hpp"

#include <doctest/doctest.h>

#include <array>
#include <complex>
#include <cstring>

#include "datatypes/kernel_table.hpp"
#include "datatypes/memory.hpp"

namespace vmpi::test {
namespace {

using Operator = Kernel Kernels::*;

/// Runs a kernel in every instruction set that the CPU has, unaligned and over its right operand.
template <typename T>
void check_kernel(MPI_Datatype handle, Operator op, T (*expected)(T, T)) {
  const Datatype& type = *named(handle);
  const std::string name = type.name();
  CAPTURE(name);
  std::mt19937 random(1);
  const auto value = [&] {
    return static_cast<T>(random() % 3 == 0 ? 0 : static_cast<int>(random()));
  };
  for (int set = 0; set <= static_cast<int>(best_instruction_set()); ++set) {
    const KernelTable table = make_kernel_table(static_cast<InstructionSet>(set));
    const Kernel kernel = table[static_cast<int>(type.representation())].*op;
    for (const std::size_t count : {1, 64, 157}) {
      std::vector<T> left(count);
      std::vector<T> right(count);
      std::ranges::generate(left, value);
      std::ranges::generate(right, value);
      Bytes out(count * sizeof(T) + 1);
      std::memcpy(&out[1], right.data(), count * sizeof(T));
      kernel(left.data(), &out[1], &out[1], std::ssize(left));
      std::ranges::transform(left, right, left.begin(), expected);
      std::memcpy(right.data(), &out[1], count * sizeof(T));
      REQUIRE((right == left));
    }
  }
}

template <typename T>
void check_ordering(MPI_Datatype handle) {
  check_kernel<T>(handle, &Kernels::minimum, [](T a, T b) { return std::min(a, b); });
  check_kernel<T>(handle, &Kernels::maximum, [](T a, T b) { return std::max(a, b); });
}

template <typename T>
void check_integer(MPI_Datatype handle) {
  using Wide = __uint128_t;
  check_ordering<T>(handle);
  check_kernel<T>(handle, &Kernels::sum, [](T a, T b) -> T { return Wide(a) + Wide(b); });
  check_kernel<T>(handle, &Kernels::product, [](T a, T b) -> T { return Wide(a) * Wide(b); });
  check_kernel<T>(handle, &Kernels::bit_and, [](T a, T b) -> T { return a & b; });
  check_kernel<T>(handle, &Kernels::bit_or, [](T a, T b) -> T { return a | b; });
  check_kernel<T>(handle, &Kernels::bit_xor, [](T a, T b) -> T { return a ^ b; });
  check_kernel<T>(handle, &Kernels::logical_and, [](T a, T b) -> T { return a != 0 && b != 0; });
  check_kernel<T>(handle, &Kernels::logical_or, [](T a, T b) -> T { return a != 0 || b != 0; });
  check_kernel<T>(handle, &Kernels::logical_xor,
                  [](T a, T b) -> T { return (a == 0) != (b == 0); });
}

template <typename T>
void check_real(MPI_Datatype handle) {
  check_ordering<T>(handle);
  check_kernel<T>(handle, &Kernels::sum, [](T a, T b) { return a + b; });
  check_kernel<T>(handle, &Kernels::product, [](T a, T b) { return a * b; });
}

template <typename T>
T reduce(MPI_Op op, MPI_Datatype handle, T left, T right) {
  find_kernel(op, *named(handle))(&left, &right, &left, 1);
  return left;
}

template <typename Value, typename Index>
void check_pair(MPI_Datatype handle) {
  struct Pair {
    Value value;
    Index index;
    bool operator==(const Pair&) const = default;
  };
  using Pairs = std::array<Pair, 4>;
  const Pairs left{{{1, 5}, {4, 5}, {3, 5}, {3, 1}}};
  const Pairs right{{{2, 2}, {-3, 2}, {3, 2}, {3, 2}}};
  Pairs out{};
  find_kernel(MPI_MINLOC, *named(handle))(&left, &right, &out, 4);
  CHECK((out == Pairs{{{1, 5}, {-3, 2}, {3, 2}, {3, 1}}}));
  find_kernel(MPI_MAXLOC, *named(handle))(&left, &right, &out, 4);
  CHECK((out == Pairs{{{2, 2}, {4, 5}, {3, 2}, {3, 1}}}));
}

TEST_CASE("integer kernels agree with C in every instruction set") {
  check_integer<std::int8_t>(MPI_SIGNED_CHAR);
  check_integer<std::uint8_t>(MPI_UINT8_T);
  check_integer<short>(MPI_SHORT);
  check_integer<unsigned short>(MPI_UNSIGNED_SHORT);
  check_integer<int>(MPI_INTEGER);
  check_integer<unsigned>(MPI_UNSIGNED);
  check_integer<long>(MPI_LONG);
  check_integer<std::uint64_t>(MPI_UINT64_T);
  check_integer<__int128_t>(MPI_INTEGER16);
}

TEST_CASE("floating-point kernels agree with C in every instruction set") {
  check_real<float>(MPI_FLOAT);
  check_real<double>(MPI_DOUBLE);
  check_real<long double>(MPI_LONG_DOUBLE);
}

TEST_CASE("each operator's handle finds its own kernel") {
  const std::array ops{MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                       MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
  const std::array results{22, 120, 10, 12, 8, 14, 6, 1, 1, 0};
  for (std::size_t i = 0; i < ops.size(); ++i) CHECK(reduce(ops[i], MPI_INT, 12, 10) == results[i]);
  CHECK_FALSE(reduce(MPI_LAND, MPI_C_BOOL, true, false));
}

TEST_CASE("complex products are never fused") {
  using Complex = std::complex<double>;
  CHECK((reduce(MPI_SUM, MPI_C_DOUBLE_COMPLEX, Complex(1, 2), Complex(3, 4)) == Complex(4, 6)));
  CHECK((reduce(MPI_PROD, MPI_DOUBLE_COMPLEX, Complex(1, 2), Complex(3, 4)) == Complex(-5, 10)));
  // A fused multiply-add would leave one product's rounding error.
  CHECK(reduce(MPI_PROD, MPI_DOUBLE_COMPLEX, Complex(0.1, 0.1), Complex(0.1, 0.1)).real() == 0);
}

TEST_CASE("MINLOC and MAXLOC break ties with the lower index") {
  check_pair<short, int>(MPI_SHORT_INT);
  check_pair<int, int>(MPI_2INT);
  check_pair<long, int>(MPI_LONG_INT);
  check_pair<float, int>(MPI_FLOAT_INT);
  check_pair<double, int>(MPI_DOUBLE_INT);
  check_pair<long double, int>(MPI_LONG_DOUBLE_INT);
  check_pair<float, float>(MPI_2REAL);
  check_pair<double, double>(MPI_2DOUBLE_PRECISION);
}

TEST_CASE("an operator that a type lacks has no kernel") {
  CHECK((find_kernel(MPI_BAND, *named(MPI_DOUBLE)) == nullptr));
  CHECK((find_kernel(MPI_MAX, *named(MPI_COMPLEX)) == nullptr));
  CHECK((find_kernel(MPI_SUM, *named(MPI_2INT)) == nullptr));
  CHECK((find_kernel(MPI_MINLOC, *named(MPI_INT)) == nullptr));
  CHECK((find_kernel(MPI_REPLACE, *named(MPI_INT)) == nullptr));
  CHECK((find_kernel(MPI_OP_NULL, *named(MPI_INT)) == nullptr));
}

/// Reduces the element at `position`, whose bytes lie at `places` in a plain array.
void reduce_element(Kernel kernel, const Numbers& places, std::int64_t position, Memory& left,
                    Memory& right) {
  std::array<std::byte, 16> a{};
  std::array<std::byte, 16> b{};
  for (std::int64_t i = 0; i < std::ssize(places); ++i) {
    a[places[i]] = left[position + i];
    b[places[i]] = right[position + i];
  }
  kernel(&a, &b, &b, 1);
  for (std::int64_t i = 0; i < std::ssize(places); ++i) right[position + i] = b[places[i]];
}

TEST_CASE("a kernel applies to random derived types and leaves their gaps alone") {
  int tried = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    RandomTypes random(seed);
    const Model element =
        random.next(0, std::array{MPI_INT, MPI_SHORT_INT, MPI_DOUBLE_INT}[seed % 3]);
    const Kernel kernel = find_kernel(seed % 3 == 0 ? MPI_SUM : MPI_MAXLOC, *element.type);
    const Model model = random.next(static_cast<int>(seed % 4), element.type->handle());
    const std::int64_t count = random.between(1, 3);
    Memory left(model, count, 1);
    Memory right(model, count, 2);
    if (!left.usable() || left.overlaps()) continue;
    ++tried;
    Memory expected = right;
    const Numbers places = element.byte_displacements(1);
    for (std::int64_t position = 0; position < left.size(); position += std::ssize(places)) {
      reduce_element(kernel, places, position, left, expected);
    }
    apply(kernel, *model.type, count, left.base(), right.base(), right.base());
    REQUIRE((right.bytes() == expected.bytes()));
  }
  CHECK(tried > 200);
}

}  // namespace
}  // namespace vmpi::test

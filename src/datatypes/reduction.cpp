#include "datatypes/reduction.hpp"

#include <cstddef>

#include "datatypes/kernels.hpp"

namespace vmpi {
namespace {

#if defined(__SIZEOF_FLOAT128__)
using Quadruple = __float128;
#else
using Quadruple = long double;
#endif

template <typename T>
void complex_product(const void* left, const void* right, void* out, std::int64_t count) {
  for (std::size_t real = 0; count > 0; --count, real += 2 * sizeof(T)) {
    const std::size_t imaginary = real + sizeof(T);
    const T a = load<T>(left, real);
    const T b = load<T>(left, imaginary);
    const T c = load<T>(right, real);
    const T d = load<T>(right, imaginary);
    store<T>(out, real, a * c - b * d);
    store<T>(out, imaginary, a * d + b * c);
  }
}

/// Touches no padding, which the last pair of a buffer need not have.
template <typename Value, typename Index, bool Least>
void locate(const void* left, const void* right, void* out, std::int64_t count) {
  struct Pair {
    Value value;
    Index index;
  };
  for (std::size_t value = 0; count > 0; --count, value += sizeof(Pair)) {
    const std::size_t index = value + offsetof(Pair, index);
    const Pair a{load<Value>(left, value), load<Index>(left, index)};
    const Pair b{load<Value>(right, value), load<Index>(right, index)};
    const bool better = Least ? a.value < b.value : a.value > b.value;
    const bool take_left = better || (a.value == b.value && a.index < b.index);
    store(out, value, take_left ? a.value : b.value);
    store(out, index, take_left ? a.index : b.index);
  }
}

template <typename Value, typename Index = int>
void install_pair(Kernels& kernels) {
  kernels.minimum_location = locate<Value, Index, true>;
  kernels.maximum_location = locate<Value, Index, false>;
}

template <typename T>
void install_scalar_real(Kernels& real, Kernels& complex) {
  install_real<T, 0>(real, complex);
  complex.product = complex_product<T>;
}

void install_scalar_kernels(KernelTable& table) {
  using enum Representation;
  const auto row = [&](Representation r) -> Kernels& { return table[static_cast<int>(r)]; };
  install_integer<__int128_t, __uint128_t, 0>(row(int128));
  install_logical<__uint128_t, 0>(row(logical128));
#if defined(__FLT16_MAX__)
  install_scalar_real<_Float16>(row(real16), row(complex16));
#endif
  install_scalar_real<Quadruple>(row(real128), row(complex128));
  install_scalar_real<long double>(row(long_double), row(long_double_complex));
  row(complex32).product = complex_product<float>;
  row(complex64).product = complex_product<double>;
  install_pair<short>(row(short_int));
  install_pair<int>(row(int_int));
  install_pair<long>(row(long_int));
  install_pair<float>(row(float_int));
  install_pair<double>(row(double_int));
  install_pair<long double>(row(long_double_int));
  install_pair<float, float>(row(float_float));
  install_pair<double, double>(row(double_double));
}

const KernelTable kernel_table = make_kernel_table(best_instruction_set());

}  // namespace

InstructionSet best_instruction_set() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

KernelTable make_kernel_table([[maybe_unused]] InstructionSet instructions) {
  KernelTable table{};
  install_scalar_kernels(table);
  install_vector_kernels<16>(table.data());
#if defined(__x86_64__)
  if (instructions == InstructionSet::avx2) install_avx2_kernels(table.data());
  if (instructions == InstructionSet::avx512) install_avx512_kernels(table.data());
#endif
  return table;
}

Kernel find_kernel(MPI_Op op, const Datatype& element) {
  const Kernels& kernels = kernel_table[static_cast<int>(element.representation())];
  if (op == MPI_SUM) return kernels.sum;
  if (op == MPI_MAX) return kernels.maximum;
  if (op == MPI_MIN) return kernels.minimum;
  if (op == MPI_PROD) return kernels.product;
  if (op == MPI_LAND) return kernels.logical_and;
  if (op == MPI_LOR) return kernels.logical_or;
  if (op == MPI_LXOR) return kernels.logical_xor;
  if (op == MPI_BAND) return kernels.bit_and;
  if (op == MPI_BOR) return kernels.bit_or;
  if (op == MPI_BXOR) return kernels.bit_xor;
  if (op == MPI_MINLOC) return kernels.minimum_location;
  if (op == MPI_MAXLOC) return kernels.maximum_location;
  return nullptr;
}

const char* operator_name(MPI_Op op) {
  if (op == MPI_SUM) return "MPI_SUM";
  if (op == MPI_MAX) return "MPI_MAX";
  if (op == MPI_MIN) return "MPI_MIN";
  if (op == MPI_PROD) return "MPI_PROD";
  if (op == MPI_LAND) return "MPI_LAND";
  if (op == MPI_LOR) return "MPI_LOR";
  if (op == MPI_LXOR) return "MPI_LXOR";
  if (op == MPI_BAND) return "MPI_BAND";
  if (op == MPI_BOR) return "MPI_BOR";
  if (op == MPI_BXOR) return "MPI_BXOR";
  if (op == MPI_MINLOC) return "MPI_MINLOC";
  if (op == MPI_MAXLOC) return "MPI_MAXLOC";
  if (op == MPI_REPLACE) return "MPI_REPLACE";
  if (op == MPI_NO_OP) return "MPI_NO_OP";
  return nullptr;
}

}  // namespace vmpi

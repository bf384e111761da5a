#pragma once

#include <array>

#include "datatypes/reduction.hpp"
#include "datatypes/representation.hpp"

namespace vmpi {

/// The kernels of one representation; null where it does not have the operator.
struct Kernels {
  Kernel sum, product, minimum, maximum;
  Kernel bit_and, bit_or, bit_xor;
  Kernel logical_and, logical_or, logical_xor;
  Kernel minimum_location, maximum_location;
};

using KernelTable = std::array<Kernels, representation_count>;

enum class InstructionSet { baseline, avx2, avx512 };

/// The widest that this CPU has.
InstructionSet best_instruction_set();

/// Every instruction set gives the same results.
KernelTable make_kernel_table(InstructionSet instructions);

/// Each fills in the representations that fit in vector registers.
void install_avx2_kernels(Kernels* table);
void install_avx512_kernels(Kernels* table);

}  // namespace vmpi

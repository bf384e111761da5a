#pragma once

#include <mpi.h>

#include <cstdint>

#include "datatypes/buffer.hpp"
#include "datatypes/reduction.hpp"

namespace vmpi {

/// What MPI_Op_create makes. One of the two functions is set.
struct UserOperator {
  MPI_User_function* function = nullptr;
  MPI_User_function_c* large_function = nullptr;
  bool commutative = false;
};

/// An operator bound to a datatype.
class Reducer {
 public:
  Reducer() = default;
  Reducer(Kernel op, const Datatype& operands) : kernel_(op), type_(&operands) {}
  Reducer(const UserOperator& op, const Datatype& operands, MPI_Datatype handle)
      : type_(&operands),
        function_(op.function),
        large_function_(op.large_function),
        handle_(handle) {}

  [[nodiscard]] const Datatype& type() const { return type_ ? *type_ : Datatype::bytes(); }

  /// Null for a user's operator.
  [[nodiscard]] Kernel kernel() const { return kernel_; }

  /// Whether the result is the same in any order, as for predefined operators on integers.
  [[nodiscard]] bool exact() const {
    return kernel_ != nullptr && type_->element()->representation() < Representation::real16;
  }

  /// right = left op right. For a user's operator this is a call into the program, which only its
  /// own rank may make.
  void combine(const void* left, void* right, std::int64_t count) const;

 private:
  Kernel kernel_ = nullptr;
  Ref<const Datatype> type_;
  MPI_User_function* function_ = nullptr;
  MPI_User_function_c* large_function_ = nullptr;
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
};

/// Kernels run on whichever rank's fiber is at hand. Within this scope they neither use that
/// rank's rounding mode and traps, nor leave exception flags for it to find.
class DefaultFloatingPoint {
 public:
#if defined(__x86_64__)
  DefaultFloatingPoint() : sse_(__builtin_ia32_stmxcsr()) {
    asm volatile("fnstcw %0" : "=m"(x87_));
    if ((sse_ & ~sse_flags) != default_sse) __builtin_ia32_ldmxcsr(default_sse);
    if (x87_ != default_x87) asm volatile("fldcw %0" : : "m"(default_x87));
  }
  ~DefaultFloatingPoint() {
    __builtin_ia32_ldmxcsr(sse_);
    if (x87_ != default_x87) asm volatile("fnclex; fldcw %0" : : "m"(x87_));
  }

 private:
  static constexpr unsigned default_sse = 0x1f80;
  static constexpr unsigned sse_flags = 0x3f;
  static constexpr std::uint16_t default_x87 = 0x37f;

  unsigned sse_;
  std::uint16_t x87_ = 0;
#endif
};

}  // namespace vmpi

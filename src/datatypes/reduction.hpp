// The predefined reduction operators.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "datatypes/datatype.hpp"

namespace vmpi {

/// out[i] = left[i] op right[i], for `count` elements that lie one extent apart, at any alignment.
/// `out` may be `left` or `right`. Safe on fast paths.
using Kernel = void (*)(const void* left, const void* right, void* out, std::int64_t count);

/// Null if the standard does not define `op` on the predefined datatype `element`. Fast.
Kernel find_kernel(MPI_Op op, const Datatype& element);

/// Null unless `op` is a predefined operator.
const char* operator_name(MPI_Op op);

/// Runs `kernel` over `count` elements of `type`, which all three buffers are laid out as. The
/// kernel is for `type.element()`, which is not null. Gaps in `out` keep their bytes.
void apply(Kernel kernel, const Datatype& type, std::int64_t count, const void* left,
           const void* right, void* out);

}  // namespace vmpi

#pragma once

#include "image/machine/host.hpp"

namespace vmpi::image {

/// Maps, at `page`, the vDSO that ranks get instead of the kernel's, whose address and layout
/// would be wrong in another process. It has no state, and reads clocks without a trap.
void map_vdso(Address page);

}  // namespace vmpi::image

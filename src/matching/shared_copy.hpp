#pragma once

#include <cstdint>

#include "datatypes/buffer.hpp"
#include "runtime/worker.hpp"

namespace vmpi {

/// Copies `bytes` bytes. If there are many, `helper` is invited to take a share, which it does
/// only if it has nothing to run. The copy is finished on return.
void copy_with_help(Worker& here, Worker& helper, const Buffer& from, const Buffer& to,
                    std::int64_t bytes);

}  // namespace vmpi

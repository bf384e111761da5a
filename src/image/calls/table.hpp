#pragma once

#include "image/calls/row.hpp"

namespace vmpi::image {

/// What is done with system call `number`.
const Row& row_for(std::uint64_t number);

}  // namespace vmpi::image

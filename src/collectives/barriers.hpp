#pragma once

#include "collectives/trees.hpp"

namespace vmpi {

/// Appends the steps of a barrier among `heads`, which merge their names into `name`.
void plan_barrier(Schedule& plan, const Circle& heads, void* name);

}  // namespace vmpi

#pragma once

#include "collectives/trees.hpp"
#include "communicators/barrier_name.hpp"

namespace vmpi {

/// A barrier that turns `name` from this member's into the merger of all the members' names.
Arguments named_barrier(BarrierName& name);

/// Appends the steps of a barrier among `heads`, which merge their names into `name`.
void plan_barrier(Schedule& plan, const Circle& heads, void* name);

}  // namespace vmpi

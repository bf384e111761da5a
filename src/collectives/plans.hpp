#pragma once

#include "collectives/schedule.hpp"

namespace vmpi {

/// Appends the steps of the collective that the schedule's arguments describe. `one_process` says
/// that the members share their memory.
void plan_collective(Schedule& plan, bool one_process);

}  // namespace vmpi

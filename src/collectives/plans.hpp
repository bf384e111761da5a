#pragma once

#include "collectives/schedule.hpp"

namespace vmpi {

/// Appends the steps of the collective that the schedule's arguments describe.
void plan_collective(Schedule& plan);

}  // namespace vmpi

#pragma once

#include "collectives/schedule.hpp"

namespace vmpi {

/// Appends the steps of the collective that the schedule's arguments describe.
void plan_collective(Schedule& plan);

/// Appends only the steps of a barrier or an allreduce that the first members of the clusters take
/// with each other. They turn `vector` from the cluster's result into the whole one.
void plan_among_heads(Schedule& plan, void* vector);

/// The bits of a result must depend on the member count alone, so reductions follow one tree over
/// all members. Clusters may reduce first if they are its subtrees, or if order does not matter.
inline bool reduces_by_cluster(const Clusters& clusters, const Reducer& reducer) {
  return clusters.aligned() || reducer.exact();
}

}  // namespace vmpi

#include "collectives/barriers.hpp"

namespace vmpi {

// Dissemination: after each round we have heard of twice as many clusters.
void plan_barrier(Schedule& plan, const Circle& heads, void* name) {
  const Arguments& call = plan.arguments();
  void* heard = plan.scratch_vector();
  for (int distance = 1; distance < heads.size; distance *= 2) {
    plan.receive(call.elements(heard), heads[(heads.own + heads.size - distance) % heads.size]);
    plan.send(call.elements(name), heads[(heads.own + distance) % heads.size]);
    plan.end_round();
    plan.combine(heard, name);
  }
}

}  // namespace vmpi

#include "collectives/barriers.hpp"

#include <cstring>

namespace vmpi {
namespace {

/// A Kernel for one name.
void merge_names(const void* left, const void* right, void* out, std::int64_t /*count*/) {
  BarrierName one;
  BarrierName other;
  std::memcpy(&one, left, sizeof one);
  std::memcpy(&other, right, sizeof other);
  const BarrierName merged = merge(one, other);
  std::memcpy(out, &merged, sizeof merged);
}

}  // namespace

Arguments named_barrier(BarrierName& name) {
  static_assert(sizeof name == sizeof(std::int64_t));
  return {.in_place = true,
          .input = &name,
          .output = &name,
          .count = 1,
          .reducer = {merge_names, *Datatype::predefined(MPI_INT64_T)}};
}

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

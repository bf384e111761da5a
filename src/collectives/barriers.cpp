#include "collectives/barriers.hpp"

#include <cstring>
#include <memory>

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

/// Anonymous to begin with, which is how it stays if the sender is in a barrier without names.
BarrierName* room_for_names(Schedule& plan, int count) {
  auto* names =
      reinterpret_cast<BarrierName*>(plan.scratch(count * std::int64_t{sizeof(BarrierName)}));
  std::uninitialized_value_construct_n(names, count);
  return names;
}

// Dissemination: after each round we have heard of twice as many clusters.
void disseminate(Schedule& plan, const Circle& heads, void* name,
                 void (Schedule::*tell)(const Buffer& data, int destination)) {
  const Arguments& call = plan.arguments();
  BarrierName* heard = room_for_names(plan, 1);
  for (int distance = 1; distance < heads.size; distance *= 2) {
    plan.receive(call.elements(heard), heads[(heads.own + heads.size - distance) % heads.size]);
    (plan.*tell)(call.elements(name), heads[(heads.own + distance) % heads.size]);
    plan.end_round();
    plan.combine(heard, name);
  }
}

// A central counter: the first cluster counts the others in, and then lets them all go. It takes
// two steps and the fewest messages, but one process handles every one of them.
void count_centrally(Schedule& plan, const Circle& heads, void* name) {
  const Arguments& call = plan.arguments();
  if (heads.own != 0) {
    plan.send(call.elements(name), heads[0]);
    plan.end_round();
    plan.receive(call.elements(name), heads[0]);
    return plan.end_round();
  }
  BarrierName* heard = room_for_names(plan, heads.size);
  for (int other = 1; other < heads.size; ++other)
    plan.receive(call.elements(heard + other), heads[other]);
  plan.end_round();
  for (int other = 1; other < heads.size; ++other) plan.combine(heard + other, name);
  for (int other = 1; other < heads.size; ++other) plan.send(call.elements(name), heads[other]);
  plan.end_round();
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

void plan_barrier(Schedule& plan, const Circle& heads, void* name) {
  switch (plan.communicator().barrier_method()) {
    case BarrierMethod::messages: return disseminate(plan, heads, name, &Schedule::send);
    case BarrierMethod::writes: return disseminate(plan, heads, name, &Schedule::write);
    case BarrierMethod::central: return count_centrally(plan, heads, name);
  }
}

}  // namespace vmpi

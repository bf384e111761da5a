#include "collectives/climb.hpp"

#include <cstring>
#include <utility>

#include "collectives/meeting.hpp"

namespace vmpi {
namespace {

const void* partial_of(const Meeting& member) {
  return member.vector != nullptr ? member.vector->data() : member.arguments().input;
}

/// Leaves the combination of the two members' partial results with `self`.
void combine(Meeting& self, Meeting& other, bool self_is_left) {
  [[maybe_unused]] const DefaultFloatingPoint mode;
  const Arguments& call = self.arguments();
  const void* left = partial_of(self_is_left ? self : other);
  const void* right = partial_of(self_is_left ? other : self);
  if (self.vector == nullptr) std::swap(self.vector, other.vector);
  if (self.vector == nullptr)
    self.vector = SharedVector::make(self.pool(), call.count * call.reducer.type().extent());
  call.reducer.kernel()(left, right, self.vector->data(), call.count);
  if (other.vector != nullptr) std::exchange(other.vector, nullptr)->release(self.pool());
}

bool only_for_root(const Meeting& member) {
  return member.arguments().kind == Arguments::Kind::reduce;
}

}  // namespace

void climb(Meeting& self) {
  MeetingPlace& place = *self.communicator().meeting_place();
  for (int width = 1; width < self.size(); width *= 2) {
    const int right_half = (self.rank() & -2 * width) + width;
    if (right_half >= self.size()) continue;
    auto* other = static_cast<Meeting*>(place.junction(right_half).exchange(&self));
    if (other == nullptr) return;
    place.junction(right_half).store(nullptr, std::memory_order_relaxed);
    if (other->purpose() != self.purpose()) return;  // which the meeting will find too
    combine(self, *other, self.rank() < right_half);
  }
  publish_result(self, std::exchange(self.vector, nullptr));
}

void publish_result(Meeting& self, SharedVector* result) {
  result->set_readers(only_for_root(self) ? 1 : self.size());
  std::memcpy(self.board(), &result, sizeof(void*));
}

void claim_result(Meeting& self) {
  if (!only_for_root(self) || self.rank() == self.arguments().root)
    std::memcpy(&self.vector, self.board(), sizeof(void*));
}

}  // namespace vmpi

#include "communicators/team.hpp"

#include <mutex>

namespace vmpi {
namespace {

/// SplitMix64's finalizer: a bijection in which every input bit affects every output bit.
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

}  // namespace

ContextId derive_context(ContextId parent, std::uint64_t salt) {
  return ContextId{
      scramble(scramble(static_cast<std::uint64_t>(parent) + 0x9e3779b97f4a7c15U) ^ salt) >> 1};
}

Team::Team(Teams& teams, ContextId context, SharedGroup group)
    : teams_(teams),
      context_(context),
      group_(std::move(group)),
      clusters_(teams.scheduler_, *group_) {
  const int local = clusters_.local_size();
  if (local > 1) meeting_place_.emplace(teams.scheduler_, local);
}

Team::~Team() {
  const std::lock_guard lock(teams_.lock_);
  auto* entry = teams_.teams_.find(static_cast<std::uint64_t>(context_));
  if (entry != nullptr && entry->value.expired()) teams_.teams_.erase(*entry);
}

std::shared_ptr<Team> Teams::join(ContextId context,
                                  const std::function<SharedGroup()>& make_group) {
  const auto key = static_cast<std::uint64_t>(context);
  {
    const std::lock_guard lock(lock_);
    if (auto team = teams_[key].lock()) return team;
  }
  auto made = std::make_shared<Team>(*this, context, make_group());
  const std::lock_guard lock(lock_);
  if (auto team = teams_[key].lock()) return team;
  teams_[key] = made;
  return made;
}

}  // namespace vmpi

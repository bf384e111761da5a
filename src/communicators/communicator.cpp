#include "communicators/communicator.hpp"

namespace vmpi {

Communicator::Communicator(Endpoint& endpoint, std::shared_ptr<Team> team)
    : Mailbox(endpoint, team->context(), team->group()->rank_of(endpoint.rank().id()),
              team->group()->size()),
      meeting_place_(team->meeting_place()),
      team_(std::move(team)) {
  seat.place = clusters().place_of(rank());
  const Group& members = *group();
  set_members(members.listed_.empty() ? nullptr : members.listed_.data(), members.first_,
              members.stride_);
}

Ref<Communicator> Communicator::make(Worker& here, Endpoint& endpoint, std::shared_ptr<Team> team) {
  Ref communicator(new Communicator(endpoint, std::move(team)));
  communicator->arrive(here);
  endpoint.open(here, *communicator);
  return communicator;
}

Communicator::~Communicator() {
  if (counted_on_ != nullptr) leave(*counted_on_);
}

ContextId Communicator::next_context(const Group& group, int tag) {
  ContextId occasion = derive_context(derive_context(context(), 0), tag);
  for (int member = 0; member < group.size(); ++member) {
    occasion = derive_context(occasion, group.world_rank(member));
  }
  return derive_context(occasion, ~subgroup_children_[static_cast<std::uint64_t>(occasion)]++);
}

void Communicator::leave(Worker& worker) {
  if (std::exchange(counted_on_, nullptr) != nullptr) meeting_place_->remove_resident(worker);
}

void Communicator::arrive(Worker& worker) {
  if (meeting_place_ == nullptr || counted_on_ != nullptr) return;
  counted_on_ = &worker;
  meeting_place_->add_resident(worker);
}

}  // namespace vmpi

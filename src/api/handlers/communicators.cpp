// Making, comparing and freeing communicators. Only a split has to communicate: members work out
// a new context by themselves, and messages that come before its communicator exists are kept.
#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "api/requests.hpp"
#include "collectives/collective.hpp"
#include "communicators/group_algebra.hpp"

namespace vmpi::api {
namespace {

struct Choice {
  int color;
  int key;
};

Communicator& make(const Call& call, const Communicator& parent, ContextId context,
                   const SharedGroup& group) {
  return call.add_communicator(parent,
                               call.self().shared.teams.join(context, [&] { return group; }));
}

SharedGroup subgroup(const Call& call, const Communicator& parent, MPI_Group handle) {
  SharedGroup group = call.group(handle);
  for (int member = 0; parent.size() < call.self().world->size() && member < group->size();
       ++member) {
    if (parent.group()->rank_of(group->world_rank(member)) == MPI_UNDEFINED) {
      fail(MPI_ERR_GROUP, "rank {} of the group is not in the communicator", member);
    }
  }
  return group;
}

bool is_member(const Call& call, const Group& group) {
  return group.rank_of(call.self().rank.id()) != MPI_UNDEFINED;
}

SharedGroup members_with(int color, const Communicator& parent, std::span<const Choice> choices) {
  std::vector<int> members;
  for (int member = 0; member < parent.size(); ++member) {
    if (choices[member].color == color) members.push_back(member);
  }
  std::ranges::sort(members, {},
                    [&](int member) { return std::pair(choices[member].key, member); });
  for (int& member : members) member = parent.world_rank(member);
  return std::make_shared<const Group>(std::move(members));
}

}  // namespace

int comm_size(Call& call, MPI_Comm comm, int* size) {
  required(size, "size") = call.communicator(comm).size();
  return MPI_SUCCESS;
}

int comm_rank(Call& call, MPI_Comm comm, int* rank) {
  required(rank, "rank") = call.communicator(comm).rank();
  return MPI_SUCCESS;
}

int comm_group(Call& call, MPI_Comm comm, MPI_Group* group) {
  MPI_Group& result = required(group, "group");
  result = call.add_group(call.communicator(comm).group());
  return MPI_SUCCESS;
}

int comm_compare(Call& call, MPI_Comm comm1, MPI_Comm comm2, int* result) {
  const Group& first = *call.communicator(comm1).group();
  const Group& second = *call.communicator(comm2).group();
  required(result, "result") = comm1 == comm2                ? MPI_IDENT
                               : first == second             ? MPI_CONGRUENT
                               : same_members(first, second) ? MPI_SIMILAR
                                                             : MPI_UNEQUAL;
  return MPI_SUCCESS;
}

int comm_dup(Call& call, MPI_Comm comm, MPI_Comm* newcomm) {
  Communicator& parent = call.communicator(comm);
  required(newcomm, "newcomm");
  Communicator& duplicate = make(call, parent, parent.next_context(), parent.group());
  duplicate.topology = parent.topology;
  *newcomm = duplicate.handle;
  copy_attributes(call, comm, newcomm);
  return MPI_SUCCESS;
}

int comm_dup_with_info(Call& call, MPI_Comm comm, MPI_Info /*info*/, MPI_Comm* newcomm) {
  return comm_dup(call, comm, newcomm);
}

int comm_idup(Call& call, MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request) {
  required(request, "request");
  comm_dup(call, comm, newcomm);
  return isend(call, nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, comm, request);
}

int comm_idup_with_info(Call& call, MPI_Comm comm, MPI_Info /*info*/, MPI_Comm* newcomm,
                        MPI_Request* request) {
  return comm_idup(call, comm, newcomm, request);
}

int comm_create(Call& call, MPI_Comm comm, MPI_Group group, MPI_Comm* newcomm) {
  Communicator& parent = call.communicator(comm);
  const SharedGroup members = subgroup(call, parent, group);
  required(newcomm, "newcomm") = MPI_COMM_NULL;
  const ContextId family = parent.next_context();
  if (!is_member(call, *members)) return MPI_SUCCESS;
  // Ranks may give different groups, which are then disjoint.
  *newcomm = make(call, parent, derive_context(family, members->world_rank(0)), members).handle;
  return MPI_SUCCESS;
}

int comm_create_group(Call& call, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* newcomm) {
  Communicator& parent = call.communicator(comm);
  const SharedGroup members = subgroup(call, parent, group);
  if (tag < 0) fail(MPI_ERR_TAG, "the tag {} is negative", tag);
  required(newcomm, "newcomm") = MPI_COMM_NULL;
  if (!is_member(call, *members)) return MPI_SUCCESS;
  *newcomm = make(call, parent, parent.next_context(*members, tag), members).handle;
  return MPI_SUCCESS;
}

int comm_split(Call& call, MPI_Comm comm, int color, int key, MPI_Comm* newcomm) {
  Communicator& parent = call.communicator(comm);
  if (color < 0 && color != MPI_UNDEFINED) fail(MPI_ERR_ARG, "the color {} is negative", color);
  required(newcomm, "newcomm");
  Arguments gather{.kind = Arguments::Kind::allgather,
                   .word = std::bit_cast<std::uint64_t>(Choice{color, key})};
  Request& request =
      Collective::make(call.here(), parent, call.self().callbacks, std::move(gather), false);
  start_request(call, request);
  return wait_for(call, Split{handle_of(request), newcomm});
}

bool try_finish(Call& call, const Split& wait, Fiber* waiter) {
  Request& request = request_of(call, wait.request);
  if (!await(request, waiter)) return false;
  *wait.result = MPI_COMM_NULL;
  if (request.status.error == MPI_SUCCESS) {
    Communicator& parent = communicator_of(request);
    const std::byte* words = static_cast<const Collective*>(request.operation)->gathered_words();
    const std::span choices(reinterpret_cast<const Choice*>(words), parent.size());
    const int color = choices[parent.rank()].color;
    const ContextId context = derive_context(parent.next_context(), color);
    if (color != MPI_UNDEFINED) {
      auto team = call.self().shared.teams.join(
          context, [&] { return members_with(color, parent, choices); });
      *wait.result = call.add_communicator(parent, std::move(team)).handle;
    }
  }
  conclude(call, request, MPI_STATUS_IGNORE);
  return true;
}

int comm_split_type(Call& call, MPI_Comm comm, int split_type, int key, MPI_Info /*info*/,
                    MPI_Comm* newcomm) {
  // Ranks move among cores, so no part of the hardware smaller than their process has is theirs.
  const bool finer = split_type == MPI_COMM_TYPE_HW_GUIDED ||
                     split_type == MPI_COMM_TYPE_HW_UNGUIDED ||
                     split_type == MPI_COMM_TYPE_RESOURCE_GUIDED;
  if (!finer && split_type != MPI_COMM_TYPE_SHARED && split_type != MPI_UNDEFINED) {
    fail(MPI_ERR_ARG, "{} is not a split type", split_type);
  }
  const int process = call.self().shared.scheduler.process();
  return comm_split(call, comm, split_type == MPI_COMM_TYPE_SHARED ? process : MPI_UNDEFINED, key,
                    newcomm);
}

int comm_free(Call& call, MPI_Comm* comm) {
  Communicator& communicator = call.communicator(required(comm, "comm"));
  if (*comm == MPI_COMM_WORLD || *comm == MPI_COMM_SELF) {
    fail(MPI_ERR_COMM, "{} cannot be freed",
         *comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
  }
  if (communicator.named_barrier.request != nullptr)
    fail(MPI_ERR_OTHER, "this rank has notified a barrier on it, and has not waited for that");
  delete_attributes(call, communicator.handle);
  *comm = MPI_COMM_NULL;
  call.self().communicators.remove(std::exchange(communicator.handle, MPI_COMM_NULL));
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// Groups.
#include "api/arguments.hpp"
#include "api/call.hpp"
#include "communicators/group_algebra.hpp"

namespace vmpi::api {
namespace {

int give(const Call& call, Group group, MPI_Group* newgroup) {
  MPI_Group& result = required(newgroup, "newgroup");
  result = call.add_group(std::make_shared<const Group>(std::move(group)));
  return MPI_SUCCESS;
}

}  // namespace

int group_size(Call& call, MPI_Group group, int* size) {
  required(size, "size") = call.group(group)->size();
  return MPI_SUCCESS;
}

int group_rank(Call& call, MPI_Group group, int* rank) {
  required(rank, "rank") = call.group(group)->rank_of(call.self().rank.id());
  return MPI_SUCCESS;
}

int group_translate_ranks(Call& call, MPI_Group group1, int n, const int* ranks1, MPI_Group group2,
                          int* ranks2) {
  const SharedGroup from = call.group(group1);
  const SharedGroup to = call.group(group2);
  const std::span translated = required_array(ranks2, n, "ranks2");
  std::ranges::transform(required_array(ranks1, n, "ranks1"), translated.begin(), [&](int rank) {
    if (rank == MPI_PROC_NULL) return rank;
    check_rank(rank, from->size());
    return to->rank_of(from->world_rank(rank));
  });
  return MPI_SUCCESS;
}

int group_compare(Call& call, MPI_Group group1, MPI_Group group2, int* result) {
  const SharedGroup first = call.group(group1);
  const SharedGroup second = call.group(group2);
  required(result, "result") = *first == *second               ? MPI_IDENT
                               : same_members(*first, *second) ? MPI_SIMILAR
                                                               : MPI_UNEQUAL;
  return MPI_SUCCESS;
}

int group_union(Call& call, MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  return give(call, union_of(*call.group(group1), *call.group(group2)), newgroup);
}

int group_intersection(Call& call, MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  return give(call, intersection_of(*call.group(group1), *call.group(group2)), newgroup);
}

int group_difference(Call& call, MPI_Group group1, MPI_Group group2, MPI_Group* newgroup) {
  return give(call, difference_of(*call.group(group1), *call.group(group2)), newgroup);
}

int group_incl(Call& call, MPI_Group group, int n, const int* ranks, MPI_Group* newgroup) {
  return give(call, including(*call.group(group), required_array(ranks, n, "ranks")), newgroup);
}

int group_excl(Call& call, MPI_Group group, int n, const int* ranks, MPI_Group* newgroup) {
  return give(call, excluding(*call.group(group), required_array(ranks, n, "ranks")), newgroup);
}

int group_range_incl(Call& call, MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup) {
  const SharedGroup whole = call.group(group);
  const std::vector ranks = ranks_in_ranges(*whole, required_array(ranges, n, "ranges"));
  return give(call, including(*whole, ranks), newgroup);
}

int group_range_excl(Call& call, MPI_Group group, int n, int ranges[][3], MPI_Group* newgroup) {
  const SharedGroup whole = call.group(group);
  const std::vector ranks = ranks_in_ranges(*whole, required_array(ranges, n, "ranges"));
  return give(call, excluding(*whole, ranks), newgroup);
}

int group_free(Call& call, MPI_Group* group) {
  // The constructors give MPI_GROUP_EMPTY for no members, so programs free that too.
  if (call.group(required(group, "group"))->size() > 0) call.self().groups.remove(*group);
  *group = MPI_GROUP_NULL;
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

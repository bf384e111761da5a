// What the handlers of datatype calls share.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "api/call.hpp"

namespace vmpi::api {

inline MPI_Datatype add_type(const Call& call, Ref<const Datatype> type, bool committed) {
  return call.self().datatypes.add(
      std::make_unique<TypeEntry>(TypeEntry{std::move(type), committed}));
}

/// The handle that MPI_Type_create_f90_* gave out for a type that `matches`, or MPI_DATATYPE_NULL.
template <typename Predicate>
MPI_Datatype find_fortran_kind(const Call& call, Predicate matches) {
  const auto& kinds = call.self().fortran_kinds;
  const auto found =
      std::ranges::find_if(kinds, [&](MPI_Datatype kind) { return matches(call.type(kind)); });
  return found != kinds.end() ? *found : MPI_DATATYPE_NULL;
}

/// The standard counts these as predefined: they have one handle each and cannot be freed.
inline bool is_fortran_kind(const Datatype& type) {
  const int combiner = type.recipe().combiner;
  return combiner == MPI_COMBINER_F90_INTEGER || combiner == MPI_COMBINER_F90_REAL ||
         combiner == MPI_COMBINER_F90_COMPLEX;
}

/// Like `required` for a pointer.
inline CountOut required(CountOut count, const char* name) {
  if (!count) [[unlikely]]
    fail(MPI_ERR_ARG, "{} is a null pointer", name);
  return count;
}

}  // namespace vmpi::api

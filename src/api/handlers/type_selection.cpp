// Finding a predefined datatype by its size, its precision or its parts.
#include <array>
#include <utility>
#include <vector>

#include "api/types.hpp"

namespace vmpi::api {
namespace {

/// gfortran's kinds on x86-64, as SELECTED_INT_KIND and SELECTED_REAL_KIND search them.
struct IntegerKind {
  int range;
  MPI_Datatype type;
};

struct RealKind {
  int precision;
  int range;
  MPI_Datatype real;
  MPI_Datatype complex;
};

const std::array<IntegerKind, 5> integer_kinds{{
    {2, MPI_INTEGER1},
    {4, MPI_INTEGER2},
    {9, MPI_INTEGER4},
    {18, MPI_INTEGER8},
    {38, MPI_INTEGER16},
}};

const std::array<RealKind, 4> real_kinds{{
    {6, 37, MPI_REAL4, MPI_COMPLEX8},
    {15, 307, MPI_REAL8, MPI_COMPLEX16},
    {18, 4931, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
    {33, 4931, MPI_REAL16, MPI_COMPLEX32},
}};

/// MPI_UNDEFINED is negative, so it asks for nothing.
const RealKind& select_real_kind(int precision, int range) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED) {
    fail(MPI_ERR_ARG, "the precision and the range are both MPI_UNDEFINED");
  }
  for (const RealKind& kind : real_kinds) {
    if (precision <= kind.precision && range <= kind.range) return kind;
  }
  fail(MPI_ERR_ARG, "no real kind has precision {} and range {}", precision, range);
}

/// Asking again gives the same handle, so that a loop of such calls does not fill the table.
int select_kind(const Call& call, int combiner, std::vector<std::int64_t> arguments,
                MPI_Datatype kind, MPI_Datatype* newtype) {
  MPI_Datatype& result = required(newtype, "newtype");
  result = find_fortran_kind(call, [&](const Datatype& type) {
    return type.recipe().combiner == combiner && type.recipe().arguments == arguments;
  });
  if (result == MPI_DATATYPE_NULL) {
    Recipe recipe{combiner, std::move(arguments), {Ref(Datatype::predefined(kind))}};
    result = add_type(call, make_ref<const Datatype>(std::move(recipe)), true);
    call.self().fortran_kinds.push_back(result);
  }
  return MPI_SUCCESS;
}

std::vector<MPI_Datatype> sized_types(int typeclass) {
  switch (typeclass) {
    case MPI_TYPECLASS_INTEGER:
      return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
    case MPI_TYPECLASS_REAL: return {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
    case MPI_TYPECLASS_COMPLEX: return {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
    default: fail(MPI_ERR_ARG, "{} is not a type class", typeclass);
  }
}

}  // namespace

int type_create_f90_integer(Call& call, int r, MPI_Datatype* newtype) {
  for (const IntegerKind& kind : integer_kinds) {
    if (r <= kind.range)
      return select_kind(call, MPI_COMBINER_F90_INTEGER, {r}, kind.type, newtype);
  }
  fail(MPI_ERR_ARG, "no integer kind has range {}", r);
}

int type_create_f90_real(Call& call, int p, int r, MPI_Datatype* newtype) {
  return select_kind(call, MPI_COMBINER_F90_REAL, {p, r}, select_real_kind(p, r).real, newtype);
}

int type_create_f90_complex(Call& call, int p, int r, MPI_Datatype* newtype) {
  return select_kind(call, MPI_COMBINER_F90_COMPLEX, {p, r}, select_real_kind(p, r).complex,
                     newtype);
}

int type_match_size(Call& call, int typeclass, int size, MPI_Datatype* datatype) {
  for (MPI_Datatype candidate : sized_types(typeclass)) {
    if (call.type(candidate).size() == size) {
      required(datatype, "datatype") = candidate;
      return MPI_SUCCESS;
    }
  }
  fail(MPI_ERR_ARG, "type class {} has no type of {} bytes", typeclass, size);
}

int type_get_value_index(Call& call, MPI_Datatype value_type, MPI_Datatype index_type,
                         MPI_Datatype* pair_type) {
  const Datatype* value = &call.type(value_type);
  const Datatype* index = &call.type(index_type);
  required(pair_type, "pair_type") = MPI_DATATYPE_NULL;
  for (MPI_Datatype pair : {MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT, MPI_FLOAT_INT, MPI_DOUBLE_INT,
                            MPI_LONG_DOUBLE_INT, MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION}) {
    const auto& parts = call.type(pair).recipe().types;
    if (parts[0].get() == value && parts[1].get() == index) *pair_type = pair;
  }
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

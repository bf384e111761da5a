// The predefined datatypes of the standard ABI. All ranks share them, and they are never freed.
#include <algorithm>
#include <bit>
#include <type_traits>

#include "datatypes/datatype.hpp"

namespace vmpi {
namespace {

using enum Representation;

struct Basic {
  MPI_Datatype handle;
  const char* name;
  Representation representation;
  std::int64_t size;
  std::int64_t alignment;
};

/// A value and its index, for MPI_MINLOC and MPI_MAXLOC.
struct Pair {
  MPI_Datatype handle;
  const char* name;
  Representation representation;
  MPI_Datatype value;
  MPI_Datatype index;
};

template <typename T>
Basic scalar(MPI_Datatype handle, const char* name, Representation representation) {
  return {handle, name, representation, sizeof(T), alignof(T)};
}

template <typename T>
Basic complex(MPI_Datatype handle, const char* name, Representation representation) {
  return {handle, name, representation, 2 * sizeof(T), alignof(T)};
}

template <typename T>
Basic integer(MPI_Datatype handle, const char* name) {
  constexpr auto widths = std::is_signed_v<T> ? std::array{int8, int16, int32, int64}
                                              : std::array{uint8, uint16, uint32, uint64};
  return scalar<T>(handle, name, widths[std::countr_zero(sizeof(T))]);
}

auto basics() {
  return std::to_array<Basic>({
      integer<MPI_Aint>(MPI_AINT, "MPI_AINT"),
      integer<MPI_Count>(MPI_COUNT, "MPI_COUNT"),
      integer<MPI_Offset>(MPI_OFFSET, "MPI_OFFSET"),
      integer<char>(MPI_CHAR, "MPI_CHAR"),
      integer<signed char>(MPI_SIGNED_CHAR, "MPI_SIGNED_CHAR"),
      integer<unsigned char>(MPI_UNSIGNED_CHAR, "MPI_UNSIGNED_CHAR"),
      integer<short>(MPI_SHORT, "MPI_SHORT"),
      integer<unsigned short>(MPI_UNSIGNED_SHORT, "MPI_UNSIGNED_SHORT"),
      integer<int>(MPI_INT, "MPI_INT"),
      integer<unsigned>(MPI_UNSIGNED, "MPI_UNSIGNED"),
      integer<long>(MPI_LONG, "MPI_LONG"),
      integer<unsigned long>(MPI_UNSIGNED_LONG, "MPI_UNSIGNED_LONG"),
      integer<long long>(MPI_LONG_LONG, "MPI_LONG_LONG_INT"),
      integer<unsigned long long>(MPI_UNSIGNED_LONG_LONG, "MPI_UNSIGNED_LONG_LONG"),
      integer<std::int8_t>(MPI_INT8_T, "MPI_INT8_T"),
      integer<std::uint8_t>(MPI_UINT8_T, "MPI_UINT8_T"),
      integer<std::int16_t>(MPI_INT16_T, "MPI_INT16_T"),
      integer<std::uint16_t>(MPI_UINT16_T, "MPI_UINT16_T"),
      integer<std::int32_t>(MPI_INT32_T, "MPI_INT32_T"),
      integer<std::uint32_t>(MPI_UINT32_T, "MPI_UINT32_T"),
      integer<std::int64_t>(MPI_INT64_T, "MPI_INT64_T"),
      integer<std::uint64_t>(MPI_UINT64_T, "MPI_UINT64_T"),
      scalar<char>(MPI_BYTE, "MPI_BYTE", byte),
      scalar<char>(MPI_PACKED, "MPI_PACKED", opaque),
      scalar<wchar_t>(MPI_WCHAR, "MPI_WCHAR", opaque),
      scalar<bool>(MPI_C_BOOL, "MPI_C_BOOL", logical8),
      scalar<bool>(MPI_CXX_BOOL, "MPI_CXX_BOOL", logical8),
      scalar<float>(MPI_FLOAT, "MPI_FLOAT", real32),
      scalar<double>(MPI_DOUBLE, "MPI_DOUBLE", real64),
      scalar<long double>(MPI_LONG_DOUBLE, "MPI_LONG_DOUBLE", long_double),
      complex<float>(MPI_C_FLOAT_COMPLEX, "MPI_C_COMPLEX", complex32),
      complex<double>(MPI_C_DOUBLE_COMPLEX, "MPI_C_DOUBLE_COMPLEX", complex64),
      complex<long double>(MPI_C_LONG_DOUBLE_COMPLEX, "MPI_C_LONG_DOUBLE_COMPLEX",
                           long_double_complex),
      complex<float>(MPI_CXX_FLOAT_COMPLEX, "MPI_CXX_FLOAT_COMPLEX", complex32),
      complex<double>(MPI_CXX_DOUBLE_COMPLEX, "MPI_CXX_DOUBLE_COMPLEX", complex64),
      complex<long double>(MPI_CXX_LONG_DOUBLE_COMPLEX, "MPI_CXX_LONG_DOUBLE_COMPLEX",
                           long_double_complex),
      // Fortran, with gfortran's default kinds.
      {MPI_CHARACTER, "MPI_CHARACTER", uint8, 1, 1},
      {MPI_LOGICAL, "MPI_LOGICAL", logical32, 4, 4},
      {MPI_INTEGER, "MPI_INTEGER", int32, 4, 4},
      {MPI_REAL, "MPI_REAL", real32, 4, 4},
      {MPI_DOUBLE_PRECISION, "MPI_DOUBLE_PRECISION", real64, 8, 8},
      {MPI_COMPLEX, "MPI_COMPLEX", complex32, 8, 4},
      {MPI_DOUBLE_COMPLEX, "MPI_DOUBLE_COMPLEX", complex64, 16, 8},
      {MPI_LOGICAL1, "MPI_LOGICAL1", logical8, 1, 1},
      {MPI_LOGICAL2, "MPI_LOGICAL2", logical16, 2, 2},
      {MPI_LOGICAL4, "MPI_LOGICAL4", logical32, 4, 4},
      {MPI_LOGICAL8, "MPI_LOGICAL8", logical64, 8, 8},
      {MPI_LOGICAL16, "MPI_LOGICAL16", logical128, 16, 16},
      {MPI_INTEGER1, "MPI_INTEGER1", int8, 1, 1},
      {MPI_INTEGER2, "MPI_INTEGER2", int16, 2, 2},
      {MPI_INTEGER4, "MPI_INTEGER4", int32, 4, 4},
      {MPI_INTEGER8, "MPI_INTEGER8", int64, 8, 8},
      {MPI_INTEGER16, "MPI_INTEGER16", int128, 16, 16},
      {MPI_REAL2, "MPI_REAL2", real16, 2, 2},
      {MPI_REAL4, "MPI_REAL4", real32, 4, 4},
      {MPI_REAL8, "MPI_REAL8", real64, 8, 8},
      {MPI_REAL16, "MPI_REAL16", real128, 16, 16},
      {MPI_COMPLEX4, "MPI_COMPLEX4", complex16, 4, 2},
      {MPI_COMPLEX8, "MPI_COMPLEX8", complex32, 8, 4},
      {MPI_COMPLEX16, "MPI_COMPLEX16", complex64, 16, 8},
      {MPI_COMPLEX32, "MPI_COMPLEX32", complex128, 32, 16},
  });
}

auto pairs() {
  return std::to_array<Pair>({
      {MPI_SHORT_INT, "MPI_SHORT_INT", short_int, MPI_SHORT, MPI_INT},
      {MPI_2INT, "MPI_2INT", int_int, MPI_INT, MPI_INT},
      {MPI_LONG_INT, "MPI_LONG_INT", long_int, MPI_LONG, MPI_INT},
      {MPI_FLOAT_INT, "MPI_FLOAT_INT", float_int, MPI_FLOAT, MPI_INT},
      {MPI_DOUBLE_INT, "MPI_DOUBLE_INT", double_int, MPI_DOUBLE, MPI_INT},
      {MPI_LONG_DOUBLE_INT, "MPI_LONG_DOUBLE_INT", long_double_int, MPI_LONG_DOUBLE, MPI_INT},
      {MPI_2INTEGER, "MPI_2INTEGER", int_int, MPI_INTEGER, MPI_INTEGER},
      {MPI_2REAL, "MPI_2REAL", float_float, MPI_REAL, MPI_REAL},
      {MPI_2DOUBLE_PRECISION, "MPI_2DOUBLE_PRECISION", double_double, MPI_DOUBLE_PRECISION,
       MPI_DOUBLE_PRECISION},
  });
}

}  // namespace

Datatype::Table Datatype::make_predefined() {
  Table table{};
  const auto define = [&](Datatype* type, const auto& row) {
    type->make_permanent();
    type->element_ = type;
    type->handle_ = row.handle;
    type->name_ = row.name;
    type->representation_ = row.representation;
    table[index_of(row.handle)] = type;
  };
  for (const Basic& basic : basics()) {
    define(new Datatype(TypeMap::basic(basic.size, basic.alignment)), basic);
  }
  for (const Pair& pair : pairs()) {
    const Ref value(table[index_of(pair.value)]);
    const Ref index(table[index_of(pair.index)]);
    const std::int64_t displacement = std::max(value->size(), index->map().alignment);
    define(new Datatype(Recipe{MPI_COMBINER_STRUCT, {2, 1, 1, 0, displacement}, {value, index}}),
           pair);
  }
  return table;
}

const Datatype* Datatype::make_marker(MPI_Datatype handle, const char* name) {
  TypeMap map;
  map.lower_marked = handle == MPI_LB;
  map.upper_marked = handle == MPI_UB;
  auto* type = new Datatype(map);
  type->make_permanent();
  type->handle_ = handle;
  type->name_ = name;
  return type;
}

const Datatype* const Datatype::lower_marker = make_marker(MPI_LB, "MPI_LB");
const Datatype* const Datatype::upper_marker = make_marker(MPI_UB, "MPI_UB");

// Ahead of ordinary static initializers, which may therefore use it.
[[gnu::init_priority(101)]] const Datatype::Table Datatype::predefined_table = make_predefined();

}  // namespace vmpi

// Telling a program how a datatype was made.
#include <algorithm>
#include <span>

#include "api/types.hpp"

namespace vmpi::api {
namespace {

/// A recipe as the program sees it, without the parts that only the engine gave it.
struct Decoded {
  explicit Decoded(const Datatype& type) {
    if (type.is_predefined()) return;
    combiner = type.recipe().combiner;
    numbers = type.recipe().contents();
    if (!is_fortran_kind(type)) types = type.recipe().types;
  }

  int combiner = MPI_COMBINER_NAMED;
  Contents numbers;
  std::span<const Ref<const Datatype>> types;
};

void refuse_large_counts(const Call& call, MPI_Datatype datatype) {
  if (call.type(datatype).recipe().large_counts) {
    fail(MPI_ERR_TYPE, "the datatype {} was made with large counts, so only the _c form decodes it",
         static_cast<const void*>(datatype));
  }
}

void check_room(MPI_Count needed, const void* array, MPI_Count room, const char* what) {
  if (room < needed) fail(MPI_ERR_ARG, "max_{} is {}, but the datatype has {}", what, room, needed);
  if (needed > 0 && array == nullptr) fail(MPI_ERR_ARG, "array_of_{} is a null pointer", what);
}

/// The program frees the handle unless the type is predefined.
MPI_Datatype handle_for(const Call& call, const Ref<const Datatype>& type) {
  if (type->is_predefined()) return type->handle();
  if (!is_fortran_kind(*type)) return add_type(call, type, true);
  return find_fortran_kind(call, [&](const Datatype& kind) { return &kind == type.get(); });
}

int get_envelope(const Call& call, MPI_Datatype datatype, CountOut num_integers,
                 CountOut num_addresses, CountOut num_large_counts, CountOut num_datatypes,
                 int* combiner) {
  const Decoded decoded(call.type(datatype));
  required(num_integers, "num_integers").store(std::ssize(decoded.numbers.integers));
  required(num_addresses, "num_addresses").store(std::ssize(decoded.numbers.addresses));
  required(num_large_counts, "num_large_counts").store(std::ssize(decoded.numbers.large_counts));
  required(num_datatypes, "num_datatypes").store(std::ssize(decoded.types));
  required(combiner, "combiner") = decoded.combiner;
  return MPI_SUCCESS;
}

}  // namespace

int type_get_envelope(Call& call, MPI_Datatype datatype, int* num_integers, int* num_addresses,
                      int* num_datatypes, int* combiner) {
  refuse_large_counts(call, datatype);
  int num_large_counts = 0;
  return get_envelope(call, datatype, num_integers, num_addresses, &num_large_counts, num_datatypes,
                      combiner);
}

int type_get_envelope_c(Call& call, MPI_Datatype datatype, MPI_Count* num_integers,
                        MPI_Count* num_addresses, MPI_Count* num_large_counts,
                        MPI_Count* num_datatypes, int* combiner) {
  return get_envelope(call, datatype, num_integers, num_addresses, num_large_counts, num_datatypes,
                      combiner);
}

int type_get_contents(Call& call, MPI_Datatype datatype, int max_integers, int max_addresses,
                      int max_datatypes, int* array_of_integers, MPI_Aint* array_of_addresses,
                      MPI_Datatype* array_of_datatypes) {
  refuse_large_counts(call, datatype);
  return type_get_contents_c(call, datatype, max_integers, max_addresses, 0, max_datatypes,
                             array_of_integers, array_of_addresses, nullptr, array_of_datatypes);
}

int type_get_contents_c(Call& call, MPI_Datatype datatype, MPI_Count max_integers,
                        MPI_Count max_addresses, MPI_Count max_large_counts,
                        MPI_Count max_datatypes, int* array_of_integers,
                        MPI_Aint* array_of_addresses, MPI_Count* array_of_large_counts,
                        MPI_Datatype* array_of_datatypes) {
  const Decoded decoded(*call.derived_type(datatype).type);
  const Contents& numbers = decoded.numbers;
  check_room(std::ssize(numbers.integers), array_of_integers, max_integers, "integers");
  check_room(std::ssize(numbers.addresses), array_of_addresses, max_addresses, "addresses");
  check_room(std::ssize(numbers.large_counts), array_of_large_counts, max_large_counts,
             "large_counts");
  check_room(std::ssize(decoded.types), array_of_datatypes, max_datatypes, "datatypes");
  std::ranges::copy(numbers.integers, array_of_integers);
  std::ranges::copy(numbers.addresses, array_of_addresses);
  std::ranges::copy(numbers.large_counts, array_of_large_counts);
  for (const auto& type : decoded.types) *array_of_datatypes++ = handle_for(call, type);
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// Making, committing and freeing datatypes. The Datatype checks the numbers in its recipe.
#include <initializer_list>
#include <utility>

#include "api/types.hpp"

namespace vmpi::api {
namespace {

/// Writes down a constructor's arguments in the order of its parameters.
class Construction {
 public:
  /// `large_form` is the constructor's `_c` twin.
  Construction(const Call& call, int combiner, Function large_form) : call_(call) {
    recipe_.combiner = combiner;
    recipe_.large_counts = call.function() == large_form;
  }

  Construction& numbers(std::initializer_list<MPI_Count> values) {
    recipe_.arguments.insert(recipe_.arguments.end(), values);
    return *this;
  }

  Construction& array(MPI_Count count, Counts values, const char* name) {
    if (count > 0 && !values) fail(MPI_ERR_ARG, "{} is a null pointer", name);
    for (MPI_Count i = 0; i < count; ++i) recipe_.arguments.push_back(values[i]);
    return *this;
  }

  Construction& type(MPI_Datatype handle) {
    recipe_.types.emplace_back(&call_.type(handle));
    return *this;
  }

  Construction& types(MPI_Count count, const MPI_Datatype* handles) {
    if (count > 0) required(handles, "array_of_types");
    for (MPI_Count i = 0; i < count; ++i) type(handles[i]);
    return *this;
  }

  int finish(MPI_Datatype* newtype) {
    MPI_Datatype& result = required(newtype, "newtype");
    result = add_type(call_, make_ref<const Datatype>(std::move(recipe_)), false);
    return MPI_SUCCESS;
  }

 private:
  const Call& call_;
  Recipe recipe_;
};

}  // namespace

int type_contiguous(Call& call, MPI_Count count, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_CONTIGUOUS, Function::type_contiguous_c)
      .numbers({count})
      .type(oldtype)
      .finish(newtype);
}

int type_vector(Call& call, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_VECTOR, Function::type_vector_c)
      .numbers({count, blocklength, stride})
      .type(oldtype)
      .finish(newtype);
}

int type_create_hvector(Call& call, MPI_Count count, MPI_Count blocklength, MPI_Count stride,
                        MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_HVECTOR, Function::type_create_hvector_c)
      .numbers({count, blocklength, stride})
      .type(oldtype)
      .finish(newtype);
}

int type_indexed(Call& call, MPI_Count count, Counts array_of_blocklengths,
                 Counts array_of_displacements, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_INDEXED, Function::type_indexed_c)
      .numbers({count})
      .array(count, array_of_blocklengths, "array_of_blocklengths")
      .array(count, array_of_displacements, "array_of_displacements")
      .type(oldtype)
      .finish(newtype);
}

int type_create_hindexed(Call& call, MPI_Count count, Counts array_of_blocklengths,
                         Counts array_of_displacements, MPI_Datatype oldtype,
                         MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_HINDEXED, Function::type_create_hindexed_c)
      .numbers({count})
      .array(count, array_of_blocklengths, "array_of_blocklengths")
      .array(count, array_of_displacements, "array_of_displacements")
      .type(oldtype)
      .finish(newtype);
}

int type_create_indexed_block(Call& call, MPI_Count count, MPI_Count blocklength,
                              Counts array_of_displacements, MPI_Datatype oldtype,
                              MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_INDEXED_BLOCK, Function::type_create_indexed_block_c)
      .numbers({count, blocklength})
      .array(count, array_of_displacements, "array_of_displacements")
      .type(oldtype)
      .finish(newtype);
}

int type_create_hindexed_block(Call& call, MPI_Count count, MPI_Count blocklength,
                               Counts array_of_displacements, MPI_Datatype oldtype,
                               MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_HINDEXED_BLOCK, Function::type_create_hindexed_block_c)
      .numbers({count, blocklength})
      .array(count, array_of_displacements, "array_of_displacements")
      .type(oldtype)
      .finish(newtype);
}

int type_create_struct(Call& call, MPI_Count count, Counts array_of_blocklengths,
                       Counts array_of_displacements, const MPI_Datatype* array_of_types,
                       MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_STRUCT, Function::type_create_struct_c)
      .numbers({count})
      .array(count, array_of_blocklengths, "array_of_blocklengths")
      .array(count, array_of_displacements, "array_of_displacements")
      .types(count, array_of_types)
      .finish(newtype);
}

int type_create_subarray(Call& call, int ndims, Counts array_of_sizes, Counts array_of_subsizes,
                         Counts array_of_starts, int order, MPI_Datatype oldtype,
                         MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_SUBARRAY, Function::type_create_subarray_c)
      .numbers({ndims})
      .array(ndims, array_of_sizes, "array_of_sizes")
      .array(ndims, array_of_subsizes, "array_of_subsizes")
      .array(ndims, array_of_starts, "array_of_starts")
      .numbers({order})
      .type(oldtype)
      .finish(newtype);
}

int type_create_darray(Call& call, int size, int rank, int ndims, Counts array_of_gsizes,
                       const int* array_of_distribs, const int* array_of_dargs,
                       const int* array_of_psizes, int order, MPI_Datatype oldtype,
                       MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_DARRAY, Function::type_create_darray_c)
      .numbers({size, rank, ndims})
      .array(ndims, array_of_gsizes, "array_of_gsizes")
      .array(ndims, array_of_distribs, "array_of_distribs")
      .array(ndims, array_of_dargs, "array_of_dargs")
      .array(ndims, array_of_psizes, "array_of_psizes")
      .numbers({order})
      .type(oldtype)
      .finish(newtype);
}

int type_create_resized(Call& call, MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent,
                        MPI_Datatype* newtype) {
  return Construction(call, MPI_COMBINER_RESIZED, Function::type_create_resized_c)
      .numbers({lb, extent})
      .type(oldtype)
      .finish(newtype);
}

int type_dup(Call& call, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  MPI_Datatype& result = required(newtype, "newtype");
  const Ref old(&call.type(oldtype));
  const bool committed = old->is_predefined() || call.derived_type(oldtype).committed;
  result = add_type(call, make_ref<const Datatype>(Recipe{MPI_COMBINER_DUP, {}, {old}}), committed);
  copy_attributes(call, oldtype, newtype);
  return MPI_SUCCESS;
}

int type_commit(Call& call, MPI_Datatype* datatype) {
  if (!call.type(required(datatype, "datatype")).is_predefined()) {
    call.derived_type(*datatype).committed = true;
  }
  return MPI_SUCCESS;
}

int type_free(Call& call, MPI_Datatype* datatype) {
  MPI_Datatype handle = required(datatype, "datatype");
  if (is_fortran_kind(*call.derived_type(handle).type)) {
    fail(MPI_ERR_TYPE, "the datatype {} is a Fortran kind, and so predefined",
         static_cast<const void*>(handle));
  }
  delete_attributes(call, handle);
  call.self().type_names.erase(handle);
  call.self().datatypes.remove(handle);
  *datatype = MPI_DATATYPE_NULL;
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// Sizes, bounds and names of datatypes, and how many of them a status holds.
#include <string_view>

#include "api/arguments.hpp"
#include "api/status.hpp"
#include "api/types.hpp"

namespace vmpi::api {

int type_size(Call& call, MPI_Datatype datatype, CountOut size) {
  required(size, "size").store(call.type(datatype).size());
  return MPI_SUCCESS;
}

int type_get_extent(Call& call, MPI_Datatype datatype, CountOut lb, CountOut extent) {
  const Datatype& type = call.type(datatype);
  required(lb, "lb").store(type.lower_bound());
  required(extent, "extent").store(type.extent());
  return MPI_SUCCESS;
}

int type_get_true_extent(Call& call, MPI_Datatype datatype, CountOut true_lb,
                         CountOut true_extent) {
  const Datatype& type = call.type(datatype);
  required(true_lb, "true_lb").store(type.true_lower_bound());
  required(true_extent, "true_extent").store(type.true_extent());
  return MPI_SUCCESS;
}

int type_get_name(Call& call, MPI_Datatype datatype, char* type_name, int* resultlen) {
  std::string_view name =
      datatype == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : call.type(datatype).name();
  const auto& names = call.self().type_names;
  if (const auto found = names.find(datatype); found != names.end()) name = found->second;
  required(resultlen, "resultlen") =
      store_string(name, type_name, MPI_MAX_OBJECT_NAME, "type_name");
  return MPI_SUCCESS;
}

int type_set_name(Call& call, MPI_Datatype datatype, const char* type_name) {
  static_cast<void>(call.type(datatype));
  call.self().type_names[datatype] = object_name(type_name, "type_name");
  return MPI_SUCCESS;
}

int get_count(Call& call, const MPI_Status* status, MPI_Datatype datatype, CountOut count) {
  const std::int64_t bytes = status_bytes(required(status, "status"));
  const std::int64_t size = call.type(datatype).size();
  const CountOut result = required(count, "count");
  if (size == 0) {
    result.store(0);
  } else {
    result.store(bytes % size == 0 ? bytes / size : MPI_Count{MPI_UNDEFINED});
  }
  return MPI_SUCCESS;
}

int get_elements(Call& call, const MPI_Status* status, MPI_Datatype datatype, CountOut count) {
  const std::int64_t bytes = status_bytes(required(status, "status"));
  if (bytes < 0) fail(MPI_ERR_ARG, "the status is not set: it holds {} bytes", bytes);
  required(count, "count")
      .store(call.type(datatype).basic_elements_in(bytes).value_or(MPI_UNDEFINED));
  return MPI_SUCCESS;
}

int status_set_elements(Call& call, MPI_Status* status, MPI_Datatype datatype, MPI_Count count) {
  if (count < 0) fail(MPI_ERR_COUNT, "the count {} is negative", count);
  set_status_bytes(required(status, "status"), call.type(datatype).bytes_in(count));
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

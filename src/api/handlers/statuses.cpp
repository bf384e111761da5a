// Reading and setting the fields of a status.
#include "api/call.hpp"
#include "api/status.hpp"

namespace vmpi::api {

int status_get_source(Call& /*call*/, const MPI_Status* status, int* source) {
  required(source, "source") = required(status, "status").MPI_SOURCE;
  return MPI_SUCCESS;
}

int status_set_source(Call& /*call*/, MPI_Status* status, int source) {
  required(status, "status").MPI_SOURCE = source;
  return MPI_SUCCESS;
}

int status_get_tag(Call& /*call*/, const MPI_Status* status, int* tag) {
  required(tag, "tag") = required(status, "status").MPI_TAG;
  return MPI_SUCCESS;
}

int status_set_tag(Call& /*call*/, MPI_Status* status, int tag) {
  required(status, "status").MPI_TAG = tag;
  return MPI_SUCCESS;
}

int status_get_error(Call& /*call*/, const MPI_Status* status, int* error) {
  required(error, "error") = required(status, "status").MPI_ERROR;
  return MPI_SUCCESS;
}

int status_set_error(Call& /*call*/, MPI_Status* status, int error) {
  required(status, "status").MPI_ERROR = error;
  return MPI_SUCCESS;
}

int status_set_cancelled(Call& /*call*/, MPI_Status* status, int flag) {
  set_status_cancelled(required(status, "status"), flag != 0);
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

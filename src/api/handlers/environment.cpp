// Versions, names and memory.
#include <sys/utsname.h>

#include "api/arguments.hpp"
#include "api/call.hpp"

namespace vmpi::api {

int get_version(Call& /*call*/, int* version, int* subversion) {
  required(version, "version") = MPI_VERSION;
  required(subversion, "subversion") = MPI_SUBVERSION;
  return MPI_SUCCESS;
}

int abi_get_version(Call& /*call*/, int* abi_major, int* abi_minor) {
  required(abi_major, "abi_major") = MPI_ABI_VERSION;
  required(abi_minor, "abi_minor") = MPI_ABI_SUBVERSION;
  return MPI_SUCCESS;
}

int get_library_version(Call& /*call*/, char* version, int* resultlen) {
  required(resultlen, "resultlen") =
      store_string("vmpi " VMPI_VERSION, version, MPI_MAX_LIBRARY_VERSION_STRING, "version");
  return MPI_SUCCESS;
}

int get_processor_name(Call& /*call*/, char* name, int* resultlen) {
  utsname host{};
  uname(&host);
  required(resultlen, "resultlen") =
      store_string(host.nodename, name, MPI_MAX_PROCESSOR_NAME, "name");
  return MPI_SUCCESS;
}

int comm_set_name(Call& call, MPI_Comm comm, const char* comm_name) {
  call.communicator(comm).name = object_name(comm_name, "comm_name");
  return MPI_SUCCESS;
}

int comm_get_name(Call& call, MPI_Comm comm, char* comm_name, int* resultlen) {
  const char* name = comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : call.communicator(comm).name.c_str();
  required(resultlen, "resultlen") =
      store_string(name, comm_name, MPI_MAX_OBJECT_NAME, "comm_name");
  return MPI_SUCCESS;
}

int comm_test_inter(Call& call, MPI_Comm comm, int* flag) {
  static_cast<void>(call.communicator(comm));
  required(flag, "flag") = 0;
  return MPI_SUCCESS;
}

/// Only checks. The stub allocates, so that the memory is the rank's own.
int alloc_mem(Call& call, MPI_Aint size, MPI_Info info, void* baseptr) {
  if (size < 0) fail(MPI_ERR_ARG, "the size {} is negative", size);
  check_hints(call, info);
  required(static_cast<void**>(baseptr), "baseptr");
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

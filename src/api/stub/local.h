/* The functions that the table marks `stub`: they need nothing of the engine but its errors. */
#ifndef VMPI_API_STUB_LOCAL_H
#define VMPI_API_STUB_LOCAL_H

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "api/stub/calls.h"

static int get_address(const void* location, MPI_Aint* address) {
  if (!address) return raise_error(VMPI_Get_address, MPI_ERR_ARG, "address is a null pointer");
  *address = (MPI_Aint)location;
  return MPI_SUCCESS;
}

static MPI_Aint aint_add(MPI_Aint base, MPI_Aint disp) {
  return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

static MPI_Aint aint_diff(MPI_Aint addr1, MPI_Aint addr2) {
  return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}

/* It is there for profiling libraries to replace. */
static int pcontrol(int level) {
  (void)level;
  return MPI_SUCCESS;
}

/* Every handle fits an int. */
#define HANDLE_CONVERSIONS(name, Handle)                                   \
  static int name##_toint(Handle handle) { return (int)(intptr_t)handle; } \
  static Handle name##_fromint(int number) { return (Handle)(intptr_t)number; }

HANDLE_CONVERSIONS(comm, MPI_Comm)
HANDLE_CONVERSIONS(errhandler, MPI_Errhandler)
HANDLE_CONVERSIONS(file, MPI_File)
HANDLE_CONVERSIONS(group, MPI_Group)
HANDLE_CONVERSIONS(info, MPI_Info)
HANDLE_CONVERSIONS(message, MPI_Message)
HANDLE_CONVERSIONS(op, MPI_Op)
HANDLE_CONVERSIONS(request, MPI_Request)
HANDLE_CONVERSIONS(session, MPI_Session)
HANDLE_CONVERSIONS(type, MPI_Datatype)
HANDLE_CONVERSIONS(win, MPI_Win)

/* A status has the same layout in both languages. */
static int copy_status(enum vmpi_function function, const void* from, void* to) {
  if (!from || !to) return raise_error(function, MPI_ERR_ARG, "a status is a null pointer");
  memcpy(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

static int status_c2f(const MPI_Status* c_status, MPI_Fint* f_status) {
  return copy_status(VMPI_Status_c2f, c_status, f_status);
}

static int status_f2c(const MPI_Fint* f_status, MPI_Status* c_status) {
  return copy_status(VMPI_Status_f2c, f_status, c_status);
}

static int type_extent(MPI_Datatype datatype, MPI_Aint* extent) {
  MPI_Aint lb = 0;
  return PMPI_Type_get_extent(datatype, &lb, extent);
}

static int type_lb(MPI_Datatype datatype, MPI_Aint* displacement) {
  MPI_Aint extent = 0;
  return PMPI_Type_get_extent(datatype, displacement, &extent);
}

static int type_ub(MPI_Datatype datatype, MPI_Aint* displacement) {
  MPI_Aint extent = 0;
  const int result = PMPI_Type_get_extent(datatype, displacement, &extent);
  if (result == MPI_SUCCESS) *displacement += extent;
  return result;
}

#endif

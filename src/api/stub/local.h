/* The functions that the table marks `stub`, which need no engine, or `both`, which need the
 * rank's own memory or libc besides. */
#ifndef VMPI_API_STUB_LOCAL_H
#define VMPI_API_STUB_LOCAL_H

#include <link.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "api/stub/calls.h"

static struct vmpi_services own_services(void) {
  return (struct vmpi_services){aligned_alloc, free, &_r_debug, (const void*)getauxval(AT_PHDR),
                                getauxval(AT_PHNUM)};
}

static int init(int* argc, char*** argv) {
  const struct vmpi_services services = own_services();
  struct vmpi_call call = {.words = {(uintptr_t)&services}};
  return finish(&call, enter(&call)->Init(&call, argc, argv));
}

static int init_thread(int* argc, char*** argv, int required, int* provided) {
  const struct vmpi_services services = own_services();
  struct vmpi_call call = {.words = {(uintptr_t)&services}};
  return finish(&call, enter(&call)->Init_thread(&call, argc, argv, required, provided));
}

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

static int alloc_mem(MPI_Aint size, MPI_Info info, void* baseptr) {
  struct vmpi_call call;
  const int result = finish(&call, enter(&call)->Alloc_mem(&call, size, info, baseptr));
  if (result != MPI_SUCCESS) return result;
  void* memory = malloc(size);
  if (!memory) {
    char message[64];
    (void)snprintf(message, sizeof message, "%lld bytes are not available", (long long)size);
    return raise_error(VMPI_Alloc_mem, MPI_ERR_NO_MEM, message);
  }
  *(void**)baseptr = memory;
  return MPI_SUCCESS;
}

static int free_mem(void* base) {
  free(base);
  return MPI_SUCCESS;
}

/* The program keeps the address of a predefined attribute, so that must move with the rank. */
static int comm_get_attr(MPI_Comm comm, int keyval, void* attribute_val, int* flag) {
  static int predefined[MPI_UNIVERSE_SIZE - MPI_TAG_UB + 1];
  struct vmpi_call call;
  const int result =
      finish(&call, enter(&call)->Comm_get_attr(&call, comm, keyval, attribute_val, flag));
  if (result == MPI_SUCCESS && keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) {
    void** value = attribute_val;
    predefined[keyval - MPI_TAG_UB] = (int)(intptr_t)*value;
    *value = &predefined[keyval - MPI_TAG_UB];
  }
  return result;
}

static int comm_call_errhandler(MPI_Comm comm, int errorcode) {
  struct vmpi_call call;
  const int result = finish(&call, enter(&call)->Comm_call_errhandler(&call, comm, errorcode));
  return result == errorcode ? MPI_SUCCESS : result;
}

static int win_call_errhandler(MPI_Win win, int errorcode) {
  struct vmpi_call call;
  const int result = finish(&call, enter(&call)->Win_call_errhandler(&call, win, errorcode));
  return result == errorcode ? MPI_SUCCESS : result;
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

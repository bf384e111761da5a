/* What vmpi offers beyond the MPI standard. Errors go to the communicator's error handler. */
#ifndef VMPI_VMPI_H
#define VMPI_VMPI_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies `bytes` bytes of a global or static variable, of the program or of a library, into every
 * other member's own copy of it. Only one rank calls this, and the others need not be in MPI: when
 * it returns, they all hold the value. It fails with MPI_ERR_BUFFER if the bytes are not within one
 * module's writable data, and with MPI_ERR_OTHER if a member has not loaded that module. */
int VMPI_Private_broadcast(const void* global, MPI_Aint bytes, MPI_Comm comm);

#ifdef __cplusplus
}
#endif

#endif

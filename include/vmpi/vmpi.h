/* What vmpi offers beyond the MPI standard. Errors go to the communicator's error handler. */
#ifndef VMPI_VMPI_H
#define VMPI_VMPI_H

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Named split-phase barriers. Each member notifies, in the same order as its other collectives on
 * `comm`, and later waits, or tries until `*done`. If two members notified with different ids, the
 * wait fails with MPI_ERR_NOT_SAME on every member. If a member waits with an id other than the one
 * that was notified, its own wait fails so. Either way the barrier is over. `flags` is 0 or: */
#define VMPI_BARRIER_ANONYMOUS 1 /* the id is ignored, and the call matches any other */
#define VMPI_BARRIER_MISMATCH 2  /* the call matches nothing */

int VMPI_Barrier_notify(int id, int flags, MPI_Comm comm);
int VMPI_Barrier_wait(int id, int flags, MPI_Comm comm);
int VMPI_Barrier_try(int id, int flags, MPI_Comm comm, int* done);

/* What the members notified the last barrier with. `*id` is set only if `*flags` is 0. */
int VMPI_Barrier_result(MPI_Comm comm, int* id, int* flags);

/* Copies `bytes` bytes of a global or static variable, of the program or of a library, into every
 * other member's own copy of it. Only one rank calls this, and the others need not be in MPI: when
 * it returns, they all hold the value. It fails with MPI_ERR_BUFFER if the bytes are not within one
 * module's writable data, and with MPI_ERR_OTHER if a member has not loaded that module. */
int VMPI_Private_broadcast(const void* global, MPI_Aint bytes, MPI_Comm comm);

#ifdef __cplusplus
}
#endif

#endif

/* The stub's side of the protocol in gate.h. */
#ifndef VMPI_API_STUB_CALLS_H
#define VMPI_API_STUB_CALLS_H

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "api/entries.h"
#include "api/gate.h"
#include "api/stub/find_gate.h"

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((cold, noinline))

static const struct vmpi_gate* known_gate;

COLD const struct vmpi_gate* learn_gate(void) {
  const struct vmpi_gate* found = vmpi_find_gate();
  __atomic_store_n(&known_gate, found, __ATOMIC_RELEASE);
  return found;
}

/* The first call looks for the gate, because it may come from a constructor that runs before ours.
 * A table of bootstrap entries would save this branch, at a relocation per function and rank. */
HOT const struct vmpi_gate* gate(void) {
  const struct vmpi_gate* known = __atomic_load_n(&known_gate, __ATOMIC_ACQUIRE);
  return known ? known : learn_gate();
}

/* The gate is read afresh for each entry, since a move refills it. */
HOT const struct vmpi_entries* enter(struct vmpi_call* call) {
  const struct vmpi_gate* current = gate();
  call->self = current->self;
  return current->entries;
}

HOT int park(struct vmpi_call* call) {
  const struct vmpi_gate* current = __atomic_load_n(&known_gate, __ATOMIC_RELAXED);
  call->self = current->self;
  return current->entries->park(call);
}

static int call_error_handler(const struct vmpi_call* call) {
  MPI_Comm_errhandler_function* handler = (MPI_Comm_errhandler_function*)call->words[0];
  MPI_Comm comm = (MPI_Comm)call->words[1];
  int code = (int)call->words[2];
  handler(&comm, &code);
  return (int)call->words[2];
}

COLD int settle(struct vmpi_call* call, int result) {
  for (; result < 0; result = park(call)) {
    if (result == VMPI_HANDLE_ERROR) return call_error_handler(call);
    if (result == VMPI_SIGNAL) syscall(SYS_getpid);
    if (result == VMPI_ABORT) (void)fflush(NULL);
  }
  return result;
}

/* Parks from the MPI function's own frame: after a switch of ranks, each frame to return through
 * risks a mispredicted return. */
HOT int finish(struct vmpi_call* call, int result) {
  while (result == VMPI_PARK) result = park(call);
  return result >= 0 ? result : settle(call, result);
}

COLD int unimplemented(enum vmpi_function function, MPI_Comm comm) {
  struct vmpi_call call;
  return settle(&call, enter(&call)->unimplemented(&call, function, comm));
}

COLD int raise_error(enum vmpi_function function, int code, const char* message) {
  struct vmpi_call call;
  return settle(&call, enter(&call)->raise(&call, function, code, message));
}

#endif

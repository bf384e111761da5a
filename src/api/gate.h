/* The gate: all that the stub in a program knows of the engine. C, because the stub is. */
#ifndef VMPI_API_GATE_H
#define VMPI_API_GATE_H

#include <stddef.h>
#include <stdint.h>

/* The auxiliary vector entry that gives a rank image the address of its vmpi_gate. */
#define VMPI_AT_GATE 0x766d7069

/* In the environment of a rank image, "1" until the rank has loaded the stub. An MPI program that
 * inherits that was meant to be the rank, but a wrapper has started it as a child. */
#define VMPI_UNCLAIMED_VARIABLE "VMPI_RANK_UNCLAIMED"

/* One MPI call in progress. It lives in the stub's frame, and holds all that the engine remembers
 * of a call that waits: handles and the program's own pointers, nothing of the engine's. */
struct vmpi_call {
  void* self; /* vmpi_gate.self, which the stub copies here before each entry */
  uintptr_t words[9];
};

/* What the engine needs of the rank's own libc and loader. The stub enters MPI_Init and
 * MPI_Init_thread with the address of one of these in words[0], and the engine copies it. */
struct vmpi_services {
  void* (*allocate)(size_t alignment, size_t bytes);
  void (*release)(void* memory);
  const void* rendezvous; /* the loader's struct r_debug, which leads to its list of files */
  const void* program_headers;
  size_t program_header_count;
};

/* Besides MPI error codes, which are never negative, an entry may return one of these. */
enum {
  /* The call has started and must wait: the stub calls `park`, whose result replaces this one. */
  VMPI_PARK = -1,
  /* A signal is due: the stub makes a system call, and then goes on as for VMPI_PARK. */
  VMPI_SIGNAL = -2,
  /* The call failed. The stub calls the error handler at words[0] with the addresses of the handle
   * words[1] and the code words[2], and returns that code. No engine frame is on the stack then,
   * so the handler may throw or longjmp. */
  VMPI_HANDLE_ERROR = -3,
  /* The job is to end: the stub flushes stdio and calls `park`, which does not return. */
  VMPI_ABORT = -4
};

/* Generated from the function table: `int (*park)(struct vmpi_call*)`, then for each MPI function
 * an entry that takes the vmpi_call and the function's own parameters. */
struct vmpi_entries;

struct vmpi_gate {
  void* self;
  const struct vmpi_entries* entries;
};

/* In native mode the stub loads the engine library, which exports this. */
#define VMPI_NATIVE_GATE_SYMBOL "vmpi_native_gate"
typedef const struct vmpi_gate* vmpi_native_gate_function(void);

#endif

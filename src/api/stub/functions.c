/* The MPI functions that programs link. */
#include "api/stub/calls.h"
#include "api/stub/local.h"

#define EXPORT __attribute__((visibility("default")))

/* Weak, so that a profiling library's MPI_ function wins in a static link too. */
#define WEAK_ALIAS(name) extern EXPORT __typeof__(name) name __attribute__((weak, alias("P" #name)))

/* The functions that are not implemented ignore their parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "api/stub/functions.inc"

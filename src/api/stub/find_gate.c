/* How a program meets its engine. VMPI_STATIC_STUB is defined for libmpi_abi.a. */
#include "api/stub/find_gate.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static const struct vmpi_gate* image_gate(void) {
  const int saved_errno = errno;
  const unsigned long address = getauxval(VMPI_AT_GATE);
  errno = saved_errno;
  return (const struct vmpi_gate*)address;
}

/* Another rank's abort ends this one without a flush, which must not lose finished lines. */
__attribute__((constructor(101))) static void buffer_by_line(void) {
  if (image_gate() || getenv("VMPI_RANK")) (void)setvbuf(stdout, NULL, _IOLBF, 0);
}

/* In place, because unsetenv would shift the array that the auxiliary vector follows. */
__attribute__((constructor(101))) static void claim_rank(void) {
  char* unclaimed = getenv(VMPI_UNCLAIMED_VARIABLE);
  if (unclaimed && *unclaimed && image_gate()) *unclaimed = '0';
}

static _Noreturn void give_up(const char* cause) {
  (void)fprintf(stderr, "vmpi: cannot load the MPI engine: %s\n", cause);
  (void)fflush(NULL);
  _Exit(EXIT_FAILURE); /* An exit handler might call MPI again. */
}

#ifdef VMPI_STATIC_STUB

static const struct vmpi_gate* native_gate(void) {
  give_up("this program is linked statically, so start it with vmpirun, without --native");
}

#else

static const struct vmpi_gate* loaded_gate;

/* "$ORIGIN" will not do: where a sanitizer wraps dlopen, that is the sanitizer's folder. */
static void load_engine(void) {
  static const char engine_name[] = "/vmpi/libvmpi_engine.so";
  char path[PATH_MAX + sizeof engine_name];
  Dl_info symbol;
  void* stub = NULL;
  if (!dladdr1(engine_name, &symbol, &stub, RTLD_DL_LINKMAP) ||
      dlinfo(stub, RTLD_DI_ORIGIN, path) != 0) {
    give_up("the folder of libmpi_abi.so is unknown");
  }
  memcpy(path + strlen(path), engine_name, sizeof engine_name);

  void* engine = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* open_gate = engine ? dlsym(engine, VMPI_NATIVE_GATE_SYMBOL) : NULL;
  if (!open_gate) give_up(dlerror());
  loaded_gate = ((vmpi_native_gate_function*)open_gate)();
}

static const struct vmpi_gate* native_gate(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_engine);
  return loaded_gate;
}

#endif

const struct vmpi_gate* vmpi_find_gate(void) {
  const struct vmpi_gate* gate = image_gate();
  return gate ? gate : native_gate();
}

// Built three times, with KEEPER defined as the name to export.
#include "keeper.h"

#include <stdio.h>
#include <stdlib.h>

#define QUOTED(name) QUOTED_AS_IS(name)
#define QUOTED_AS_IS(name) #name

static int global = -1;
static int constructions;

static int* local_static(void) {
  static int value = -1;
  return &value;
}

static int* thread_local_int(void) {
  static _Thread_local int value = -1;
  return &value;
}

static void at_exit(void) { printf("atexit of %s with %d\n", QUOTED(KEEPER), global); }

__attribute__((constructor)) static void construct(void) {
  ++constructions;
  (void)atexit(at_exit);
}

__attribute__((destructor)) static void destruct(void) {
  printf("destructor of %s with %d\n", QUOTED(KEEPER), global);
}

const struct Keeper KEEPER = {&global, local_static, thread_local_int, &constructions};

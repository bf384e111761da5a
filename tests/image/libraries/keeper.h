// One of each kind of state that a program or a library can keep.
#pragma once

struct Keeper {
  int* global;
  int* (*local_static)(void);
  int* (*thread_local_int)(void);
  int* constructions;
};

extern const struct Keeper own_keeper;
extern const struct Keeper linked_keeper;

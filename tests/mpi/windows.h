// Windows of every flavour and epochs of every mode, behind one interface.
#pragma once

#include "harness.h"

typedef enum { created, allocated, dynamic, shared, flavor_count } Flavor;
typedef enum { by_fence, by_post, by_lock, by_lock_all, mode_count } Mode;

/// Zeroed memory with a displacement unit of one. Its ranks form a ring.
typedef struct {
  MPI_Win win;
  MPI_Comm comm;
  Flavor flavor;
  void* memory;
  int rank;
  int next;
  int previous;
  MPI_Aint* bases;  // Each rank's displacement of its first byte.
} Window;

static inline Window open_window(Flavor flavor, size_t bytes) {
  Window window = {.flavor = flavor};
  if (flavor == shared) {
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &window.comm);
  } else {
    MPI_Comm_dup(MPI_COMM_WORLD, &window.comm);
  }
  int size = 0;
  MPI_Comm_size(window.comm, &size);
  MPI_Comm_rank(window.comm, &window.rank);
  window.next = (window.rank + 1) % size;
  window.previous = (window.rank + size - 1) % size;

  MPI_Aint base = 0;
  if (flavor == created || flavor == dynamic) window.memory = allocate(bytes, 1);
  if (flavor == created) {
    MPI_Win_create(window.memory, bytes, 1, MPI_INFO_NULL, window.comm, &window.win);
  } else if (flavor == allocated) {
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, window.comm, &window.memory, &window.win);
  } else if (flavor == shared) {
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, window.comm, &window.memory, &window.win);
  } else {
    MPI_Win_create_dynamic(MPI_INFO_NULL, window.comm, &window.win);
    MPI_Win_attach(window.win, window.memory, bytes);
    MPI_Get_address(window.memory, &base);
  }
  memset(window.memory, 0, bytes);
  window.bases = allocate(size, sizeof base);
  MPI_Allgather(&base, 1, MPI_AINT, window.bases, 1, MPI_AINT, window.comm);
  return window;
}

static inline void close_window(Window* window) {
  MPI_Barrier(window->comm);
  if (window->flavor == dynamic) MPI_Win_detach(window->win, window->memory);
  MPI_Win_free(&window->win);
  CHECK(window->win == MPI_WIN_NULL);
  if (window->flavor == created || window->flavor == dynamic) free(window->memory);
  free(window->bases);
  MPI_Comm_free(&window->comm);
}

static inline MPI_Group group_of_one(MPI_Win win, int rank) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group one = MPI_GROUP_NULL;
  MPI_Win_get_group(win, &all);
  MPI_Group_incl(all, 1, &rank, &one);
  MPI_Group_free(&all);
  return one;
}

/// Every rank opens an epoch on the next, which has finished with its own memory by then.
static inline void begin_epoch(const Window* window, Mode mode) {
  if (mode == by_fence) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
  } else if (mode == by_post) {
    MPI_Group origin = group_of_one(window->win, window->previous);
    MPI_Group target = group_of_one(window->win, window->next);
    MPI_Win_post(origin, 0, window->win);
    MPI_Win_start(target, 0, window->win);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
  } else {
    MPI_Barrier(window->comm);
    if (mode == by_lock) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window->next, 0, window->win);
    if (mode == by_lock_all) MPI_Win_lock_all(0, window->win);
  }
}

/// Afterwards each rank may look at its own memory.
static inline void end_epoch(const Window* window, Mode mode) {
  if (mode == by_fence) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
  } else if (mode == by_post) {
    MPI_Win_complete(window->win);
    MPI_Win_wait(window->win);
  } else {
    if (mode == by_lock) MPI_Win_unlock(window->next, window->win);
    if (mode == by_lock_all) MPI_Win_unlock_all(window->win);
    MPI_Barrier(window->comm);
  }
}

/// A window of `count` zeroed longs, with a passive-target epoch open on every rank.
static inline long* open_longs(int count, MPI_Win* win) {
  long* memory = NULL;
  MPI_Win_allocate(count * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, win);
  memset(memory, 0, count * sizeof(long));
  MPI_Win_lock_all(0, *win);
  MPI_Win_sync(*win);
  MPI_Barrier(MPI_COMM_WORLD);
  return memory;
}

static inline void close_longs(MPI_Win* win) {
  MPI_Win_unlock_all(*win);
  MPI_Win_free(win);
}

/// MPI_Fetch_and_op on a long, from start to end.
static inline long fetch_now(MPI_Op op, long operand, int rank, int index, MPI_Win win) {
  long before = -1;
  MPI_Fetch_and_op(&operand, &before, MPI_LONG, rank, index, op, win);
  MPI_Win_flush(rank, win);
  return before;
}

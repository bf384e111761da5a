// Attribute caching, for the handlers that duplicate and free objects.
#pragma once

#include <mpi.h>

#include <map>
#include <memory>
#include <vector>

#include "api/handles.hpp"

namespace vmpi::api {

class Call;

/// A rank's keys, and the attributes of all its objects.
struct AttributeCache {
  struct Key {
    HandleKind kind;
    /// The program's callbacks, whose types depend on `kind`.
    void* copy;
    void* destroy;
    void* extra_state;
    /// The program's own, and one for each attribute. The number is not reused while any remain.
    int references = 1;
    bool freed = false;
  };

  struct Attribute {
    int keyval;
    void* value;
  };

  Handles<int, HandleKind::keyval, std::unique_ptr<Key>> keys;
  /// By the object's handle, in the order in which they were set. No entry is empty.
  std::map<const void*, std::vector<Attribute>> attributes;
};

// These call into the program, so they may suspend. They are fast if the object has no attributes.

/// Gives a new duplicate what the copy callbacks say. If one fails, frees the duplicate and fails.
void copy_attributes(Call& call, MPI_Comm original, MPI_Comm* duplicate);
void copy_attributes(Call& call, MPI_Datatype original, MPI_Datatype* duplicate);

/// Deletes them all, the latest first.
void delete_attributes(Call& call, MPI_Comm comm);
void delete_attributes(Call& call, MPI_Datatype datatype);
void delete_attributes(Call& call, MPI_Win win);

}  // namespace vmpi::api

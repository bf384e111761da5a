#pragma once

#include <mpi.h>

#include <string>
#include <vector>

namespace vmpi::api {

class Call;

struct InfoEntry {
  std::string key;
  std::string value;
};

/// What MPI_Info names, in the order in which the keys were first set.
using Info = std::vector<InfoEntry>;

/// Fails unless `hints` is an info object or MPI_INFO_NULL.
void check_hints(const Call& call, MPI_Info hints);

/// The same, and gives the keys that `known` has the values that `hints` has for them.
void take_hints(const Call& call, MPI_Info hints, Info& known);

}  // namespace vmpi::api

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

}  // namespace vmpi::api

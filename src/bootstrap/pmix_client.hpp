// The only module that knows libpmix.
#pragma once

#include <memory>

#include "bootstrap/process_manager.hpp"

namespace vmpi::bootstrap {

/// Loads libpmix, and connects to Open MPI's mpirun or `srun --mpi=pmix`.
std::unique_ptr<ProcessManager> connect_pmix();

}  // namespace vmpi::bootstrap

// How a Status is kept in the MPI_Status that programs see.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstring>

#include "matching/request.hpp"

namespace vmpi::api {

inline std::int64_t status_bytes(const MPI_Status& status) {
  std::int64_t bytes = 0;
  std::memcpy(&bytes, &status.MPI_internal[0], sizeof bytes);
  return bytes;
}
inline void set_status_bytes(MPI_Status& status, std::int64_t bytes) {
  std::memcpy(&status.MPI_internal[0], &bytes, sizeof bytes);
}

inline bool status_cancelled(const MPI_Status& status) { return status.MPI_internal[2] != 0; }
inline void set_status_cancelled(MPI_Status& status, bool cancelled) {
  status.MPI_internal[2] = cancelled ? 1 : 0;
}

/// Leaves MPI_ERROR alone, which only calls that complete several requests set.
inline void store_status(const Status& from, MPI_Status* to) {
  if (to == MPI_STATUS_IGNORE) return;
  to->MPI_SOURCE = from.source;
  to->MPI_TAG = from.tag;
  set_status_bytes(*to, from.bytes);
  set_status_cancelled(*to, from.cancelled);
}

}  // namespace vmpi::api

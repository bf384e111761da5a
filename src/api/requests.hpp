// Requests as programs see them.
#pragma once

#include <mpi.h>

#include "api/call.hpp"
#include "api/status.hpp"
#include "api/waits.hpp"

namespace vmpi::api {

using RequestCode = HandleCode<MPI_Request, HandleKind::request>;

inline MPI_Request handle_of(const Request& request) {
  return RequestCode::handle_of(request.index);
}

[[noreturn, gnu::cold]] void refuse_request(MPI_Request handle);

inline Request& request_of(const Call& call, MPI_Request handle) {
  Request* request = call.endpoint().requests().find(RequestCode::index_of(handle));
  if (request == nullptr || request->abandoned) [[unlikely]]
    refuse_request(handle);
  return *request;
}

inline Communicator& communicator_of(const Request& request) {
  return static_cast<Communicator&>(*request.mailbox);
}

/// Starts an inactive request of any kind.
void start_request(const Call& call, Request& request);

/// Whether the request is complete. If not, and there is a `waiter`, completion will wake it.
inline bool await(Request& request, Fiber* waiter) {
  if (!request.pending()) return true;
  if (waiter != nullptr) {
    request.waiter = waiter;
    waiter->countdown = 1;
  }
  return false;
}

/// Releases a complete request of a blocking call, and raises its error if it has one.
void conclude(const Call& call, Request& request, MPI_Status* status);

/// The rest of a blocking call that has started `request`.
inline int block_on(const Call& call, Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  if (request.pending()) return wait_for(call, Completion{handle_of(request), status});
  conclude(call, request, status);
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

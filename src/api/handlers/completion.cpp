// The calls that start, complete, cancel and free requests.
#include <span>

#include "api/requests.hpp"
#include "api/transfers.hpp"

namespace vmpi::api {
namespace {

/// The calls that only look take constant arrays, and never write to them.
MPI_Request* checked_array(int count, const MPI_Request* requests) {
  if (count < 0) fail(MPI_ERR_COUNT, "the count {} is negative", count);
  if (count > 0) required(requests, "array_of_requests");
  return const_cast<MPI_Request*>(requests);
}

All one(MPI_Request* request, MPI_Status* status, bool keep) {
  return {1, keep, /*single=*/true, &required(request, "request"), status};
}

All all(int count, const MPI_Request* requests, MPI_Status* statuses, bool keep) {
  return {count, keep, /*single=*/false, checked_array(count, requests), statuses};
}

Any any(int count, const MPI_Request* requests, int* index, MPI_Status* status, bool keep) {
  return {count, keep, checked_array(count, requests), &required(index, "index"), status};
}

Some some(int count, const MPI_Request* requests, int* outcount, int* indices, MPI_Status* statuses,
          bool keep) {
  if (count > 0) required(indices, "array_of_indices");
  return {count,   keep,    checked_array(count, requests), &required(outcount, "outcount"),
          indices, statuses};
}

}  // namespace

void start_request(const Call& call, Request& request) {
  Worker& here = call.here();
  if (request.kind == Request::Kind::receive) {
    call.endpoint().start_receive(here, request);
  } else if (request.kind == Request::Kind::operation) {
    request.state = Request::State::pending;
    request.operation->start(here);
    here.run_tasks();
  } else if (request.mode == SendMode::buffered) {
    send_buffered(call, communicator_of(request), {request.peer, request.tag, request.buffer});
    request.status = {};
    call.endpoint().complete(here, request);
  } else {
    call.endpoint().start_send(here, request);
  }
}

int start(Call& call, MPI_Request* request) {
  Request& found = request_of(call, required(request, "request"));
  if (found.state != Request::State::inactive) {
    fail(MPI_ERR_REQUEST, "the request {} is {}", static_cast<const void*>(*request),
         found.persistent ? "already active" : "not persistent");
  }
  start_request(call, found);
  return MPI_SUCCESS;
}

int startall(Call& call, int count, MPI_Request* array_of_requests) {
  for (MPI_Request& request : std::span(checked_array(count, array_of_requests), count))
    start(call, &request);
  return MPI_SUCCESS;
}

int wait(Call& call, MPI_Request* request, MPI_Status* status) {
  return wait_for(call, one(request, status, false));
}

int waitall(Call& call, int count, MPI_Request* array_of_requests, MPI_Status* array_of_statuses) {
  return wait_for(call, all(count, array_of_requests, array_of_statuses, false));
}

int waitany(Call& call, int count, MPI_Request* array_of_requests, int* indx, MPI_Status* status) {
  return wait_for(call, any(count, array_of_requests, indx, status, false));
}

int waitsome(Call& call, int incount, MPI_Request* array_of_requests, int* outcount,
             int* array_of_indices, MPI_Status* array_of_statuses) {
  return wait_for(
      call, some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, false));
}

int test(Call& call, MPI_Request* request, int* flag, MPI_Status* status) {
  return poll_for(call, one(request, status, false), required(flag, "flag"));
}

int testall(Call& call, int count, MPI_Request* array_of_requests, int* flag,
            MPI_Status* array_of_statuses) {
  return poll_for(call, all(count, array_of_requests, array_of_statuses, false),
                  required(flag, "flag"));
}

int testany(Call& call, int count, MPI_Request* array_of_requests, int* indx, int* flag,
            MPI_Status* status) {
  return poll_for(call, any(count, array_of_requests, indx, status, false), required(flag, "flag"));
}

int testsome(Call& call, int incount, MPI_Request* array_of_requests, int* outcount,
             int* array_of_indices, MPI_Status* array_of_statuses) {
  int flag = 0;
  return poll_for(
      call, some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, false),
      flag);
}

int request_get_status(Call& call, MPI_Request request, int* flag, MPI_Status* status) {
  return poll_for(call, one(&request, status, true), required(flag, "flag"));
}

int request_get_status_all(Call& call, int count, const MPI_Request* array_of_requests, int* flag,
                           MPI_Status* array_of_statuses) {
  return poll_for(call, all(count, array_of_requests, array_of_statuses, true),
                  required(flag, "flag"));
}

int request_get_status_any(Call& call, int count, const MPI_Request* array_of_requests, int* indx,
                           int* flag, MPI_Status* status) {
  return poll_for(call, any(count, array_of_requests, indx, status, true), required(flag, "flag"));
}

int request_get_status_some(Call& call, int incount, const MPI_Request* array_of_requests,
                            int* outcount, int* array_of_indices, MPI_Status* array_of_statuses) {
  int flag = 0;
  return poll_for(
      call, some(incount, array_of_requests, outcount, array_of_indices, array_of_statuses, true),
      flag);
}

int request_free(Call& call, MPI_Request* request) {
  Request& found = request_of(call, required(request, "request"));
  *request = MPI_REQUEST_NULL;
  if (found.pending()) {
    found.abandoned = true;
    found.waiter = nullptr;
  } else {
    call.endpoint().requests().release(found);
  }
  return MPI_SUCCESS;
}

int cancel(Call& call, MPI_Request* request) {
  call.endpoint().cancel(call.here(), request_of(call, required(request, "request")));
  return MPI_SUCCESS;
}

int test_cancelled(Call& /*call*/, const MPI_Status* status, int* flag) {
  required(flag, "flag") = status_cancelled(required(status, "status")) ? 1 : 0;
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// Completing requests, one or many.
#include "api/requests.hpp"

#include <span>

namespace vmpi::api {
namespace {

/// The first error among the requests that a call completes.
class Failure {
 public:
  explicit operator bool() const { return status_.error != MPI_SUCCESS; }

  [[gnu::cold]] void note(const Call& call, Request& request) {
    const bool receives = request.kind == Request::Kind::receive;
    if (!*this) {
      status_ = request.status;
      room_ = receives ? request.buffer.bytes : -1;
      call.self().blamed = Ref(&communicator_of(request));
    }
    if (receives) request.status.bytes = request.buffer.bytes;
  }

  [[noreturn]] void raise(const Call& call, bool in_status) const {
    const int code = in_status ? MPI_ERR_IN_STATUS : status_.error;
    if (status_.error == MPI_ERR_NOT_SAME) refuse_mismatch(call, *call.self().blamed, code);
    if (status_.error == MPI_ERR_RMA_RANGE) {
      fail(code, "the operation was outside its target's attached memory");
    }
    if (status_.error == MPI_ERR_COUNT) {
      fail(code, "the ranks gave different counts: only {} bytes came from rank {}", status_.bytes,
           status_.source);
    }
    if (room_ < 0)
      fail(code, "message truncated: {} bytes do not fit the receive buffer", status_.bytes);
    fail(code, "message truncated: {} bytes from rank {} with tag {} do not fit a buffer of {}",
         status_.bytes, status_.source, status_.tag, room_);
  }

 private:
  Status status_;
  std::int64_t room_ = 0;
};

/// Null for a request that the wait and test calls pass over.
Request* active_request(const Call& call, MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) return nullptr;
  Request& request = request_of(call, handle);
  return request.state != Request::State::inactive ? &request : nullptr;
}

MPI_Status* status_at(MPI_Status* statuses, int index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

void store_empty_status(MPI_Status* status) {
  store_status({}, status);
  if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}

/// Reports a complete request, and frees it or makes it inactive unless told to `keep` it.
[[gnu::always_inline]] inline void collect(const Call& call, Request& request, MPI_Request& handle,
                                           MPI_Status* status, bool keep, Failure& failure) {
  if (request.status.error != MPI_SUCCESS) [[unlikely]]
    failure.note(call, request);
  if (request.kind == Request::Kind::operation) request.operation->collect();
  store_status(request.status, status);
  if (keep) return;
  if (request.persistent) {
    request.state = Request::State::inactive;
  } else {
    call.endpoint().requests().release(request);
    handle = MPI_REQUEST_NULL;
  }
}

/// The same for the calls that return MPI_ERR_IN_STATUS, which set MPI_ERROR only if they do.
[[gnu::always_inline]] inline void collect_among(const Call& call, Request& request,
                                                 MPI_Request& handle, MPI_Status* statuses,
                                                 int index, bool keep, Failure& failure) {
  const bool failed_before = static_cast<bool>(failure);
  const int error = request.status.error;
  collect(call, request, handle, status_at(statuses, index), keep, failure);
  if (!failure || statuses == MPI_STATUSES_IGNORE) [[likely]]
    return;
  for (int earlier = 0; !failed_before && earlier < index; ++earlier)
    statuses[earlier].MPI_ERROR = MPI_SUCCESS;
  statuses[index].MPI_ERROR = error;
}

}  // namespace

void refuse_mismatch(const Call& call, Communicator& communicator, int code) {
  call.self().blamed = Ref(&communicator);
  fail(code,
       "the ranks called different collectives, or gave different sizes, roots or operators, which "
       "would deadlock");
}

void refuse_request(MPI_Request handle) {
  if (handle == MPI_REQUEST_NULL) fail(MPI_ERR_REQUEST, "the request is MPI_REQUEST_NULL");
  fail(MPI_ERR_REQUEST, "the request {} does not exist or has been freed",
       static_cast<const void*>(handle));
}

void conclude(const Call& call, Request& request, MPI_Status* status) {
  Failure failure;
  MPI_Request handle = MPI_REQUEST_NULL;
  collect(call, request, handle, status, false, failure);
  if (failure) [[unlikely]]
    failure.raise(call, false);
}

bool try_finish(Call& call, const Completion& wait, Fiber* waiter) {
  Request& request = request_of(call, wait.request);
  if (!await(request, waiter)) return false;
  conclude(call, request, wait.status);
  return true;
}

bool try_finish(Call& call, const All& wait, Fiber* waiter) {
  int pending = 0;
  for (MPI_Request handle : std::span(wait.requests, wait.count)) {
    Request* request = active_request(call, handle);
    if (request == nullptr || await(*request, waiter)) continue;
    if (waiter == nullptr) return false;
    ++pending;
  }
  if (pending != 0) {
    // Kernel threads share their fiber, so the next completion may be another thread's.
    waiter->countdown = call.turnstile() == nullptr ? pending : 1;
    return false;
  }
  Failure failure;
  for (int i = 0; i < wait.count; ++i) {
    Request* request = active_request(call, wait.requests[i]);
    if (request == nullptr) {
      store_empty_status(status_at(wait.statuses, i));
    } else if (wait.single) {
      collect(call, *request, wait.requests[i], wait.statuses, wait.keep, failure);
    } else {
      collect_among(call, *request, wait.requests[i], wait.statuses, i, wait.keep, failure);
    }
  }
  if (failure) [[unlikely]]
    failure.raise(call, !wait.single);
  return true;
}

bool try_finish(Call& call, const Any& wait, Fiber* waiter) {
  *wait.index = MPI_UNDEFINED;
  bool any_active = false;
  for (int i = 0; i < wait.count; ++i) {
    Request* request = active_request(call, wait.requests[i]);
    if (request == nullptr) continue;
    any_active = true;
    if (!await(*request, waiter)) continue;
    Failure failure;
    *wait.index = i;
    collect(call, *request, wait.requests[i], wait.status, wait.keep, failure);
    if (failure) [[unlikely]]
      failure.raise(call, false);
    return true;
  }
  if (!any_active) store_empty_status(wait.status);
  return !any_active;
}

bool try_finish(Call& call, const Some& wait, Fiber* waiter) {
  bool any_active = false;
  int completed = 0;
  Failure failure;
  for (int i = 0; i < wait.count; ++i) {
    Request* request = active_request(call, wait.requests[i]);
    if (request == nullptr) continue;
    any_active = true;
    if (!await(*request, waiter)) continue;
    wait.indices[completed] = i;
    collect_among(call, *request, wait.requests[i], wait.statuses, completed++, wait.keep, failure);
  }
  *wait.completed = any_active ? completed : MPI_UNDEFINED;
  if (failure) [[unlikely]]
    failure.raise(call, true);
  return completed != 0 || !any_active;
}

}  // namespace vmpi::api

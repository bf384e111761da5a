// The arguments of point-to-point calls, checked and turned into requests.
#pragma once

#include "api/call.hpp"
#include "matching/exchange.hpp"

namespace vmpi::api {

[[noreturn, gnu::cold]] inline void refuse_peer(const char* role, int peer,
                                                const Communicator& communicator) {
  fail(MPI_ERR_RANK, "the {} {} is not a rank of this communicator, whose size is {}", role, peer,
       communicator.size());
}

inline bool is_member(const Communicator& communicator, int rank) {
  return static_cast<unsigned>(rank) < static_cast<unsigned>(communicator.size());
}

inline void check_source(const Communicator& communicator, int source, int tag) {
  if (!is_member(communicator, source) && source != MPI_ANY_SOURCE && source != MPI_PROC_NULL)
      [[unlikely]] {
    refuse_peer("source", source, communicator);
  }
  if (tag < 0 && tag != MPI_ANY_TAG) [[unlikely]]
    fail(MPI_ERR_TAG, "the tag {} is negative", tag);
}

[[gnu::always_inline]] inline Transfer incoming(const Call& call, const Communicator& communicator,
                                                void* buf, MPI_Count count, MPI_Datatype datatype,
                                                int source, int tag) {
  check_source(communicator, source, tag);
  return {source, tag,
          call.buffer(buf, source == MPI_PROC_NULL && count > 0 ? 0 : count, datatype)};
}

[[gnu::always_inline]] inline Transfer outgoing(const Call& call, const Communicator& communicator,
                                                const void* buf, MPI_Count count,
                                                MPI_Datatype datatype, int dest, int tag) {
  if (!is_member(communicator, dest)) [[unlikely]] {
    if (dest != MPI_PROC_NULL) refuse_peer("destination", dest, communicator);
    if (count > 0) count = 0;  // programs pass no buffer at a boundary
  }
  if (tag < 0) [[unlikely]]
    fail(MPI_ERR_TAG, "the tag {} is negative", tag);
  return {dest, tag, call.buffer(buf, count, datatype)};
}

[[gnu::always_inline]] inline Request& make_request(const Call& call, Request::Kind kind,
                                                    Communicator& communicator,
                                                    const Transfer& transfer) {
  Request& request = call.endpoint().requests().take(kind, communicator);
  request.peer = transfer.peer;
  request.tag = transfer.tag;
  request.buffer = transfer.data;
  if (transfer.data.type != nullptr) [[unlikely]]
    request.type = Ref(transfer.data.type);
  return request;
}

/// Sends from a copy that counts against the attached buffer.
void send_buffered(const Call& call, Communicator& communicator, const Transfer& transfer);

}  // namespace vmpi::api

// A ready send is a standard send, as the standard allows.
#include "api/requests.hpp"
#include "api/transfers.hpp"

namespace vmpi::api {
namespace {

enum class Form { nonblocking, persistent };

template <SendMode mode, Form form>
int send_request(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype, int dest,
                 int tag, MPI_Comm comm, MPI_Request* handle) {
  Communicator& communicator = call.communicator(comm);
  const Transfer transfer = outgoing(call, communicator, buf, count, datatype, dest, tag);
  required(handle, "request");
  if (form == Form::nonblocking && mode == SendMode::buffered)
    send_buffered(call, communicator, transfer);
  Request& request = make_request(call, Request::Kind::send, communicator, transfer);
  request.mode = mode;
  *handle = handle_of(request);
  if (form == Form::persistent) {
    request.persistent = true;
    return MPI_SUCCESS;
  }
  if (mode == SendMode::buffered) request.peer = MPI_PROC_NULL;
  call.endpoint().start_send(call.here(), request);
  return MPI_SUCCESS;
}

int send_and_block(Call& call, Communicator& communicator, const Transfer& transfer,
                   SendMode mode) {
  Request& request = make_request(call, Request::Kind::send, communicator, transfer);
  request.mode = mode;
  call.endpoint().start_send(call.here(), request);
  return block_on(call, request);
}

}  // namespace

int send(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
         MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  const Transfer transfer = outgoing(call, communicator, buf, count, datatype, dest, tag);
  if (call.endpoint().try_send(call.here(), communicator, dest, tag, transfer.data))
    return MPI_SUCCESS;
  return send_and_block(call, communicator, transfer, SendMode::standard);
}

int rsend(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
          MPI_Comm comm) {
  return send(call, buf, count, datatype, dest, tag, comm);
}

int ssend(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
          MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  return send_and_block(call, communicator,
                        outgoing(call, communicator, buf, count, datatype, dest, tag),
                        SendMode::synchronous);
}

int bsend(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
          MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  send_buffered(call, communicator, outgoing(call, communicator, buf, count, datatype, dest, tag));
  return MPI_SUCCESS;
}

#define VMPI_SEND_FORMS(nonblocking_name, persistent_name, mode)                              \
  int nonblocking_name(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype,   \
                       int dest, int tag, MPI_Comm comm, MPI_Request* request) {              \
    return send_request<mode, Form::nonblocking>(call, buf, count, datatype, dest, tag, comm, \
                                                 request);                                    \
  }                                                                                           \
  int persistent_name(Call& call, const void* buf, MPI_Count count, MPI_Datatype datatype,    \
                      int dest, int tag, MPI_Comm comm, MPI_Request* request) {               \
    return send_request<mode, Form::persistent>(call, buf, count, datatype, dest, tag, comm,  \
                                                request);                                     \
  }

VMPI_SEND_FORMS(isend, send_init, SendMode::standard)
VMPI_SEND_FORMS(irsend, rsend_init, SendMode::standard)
VMPI_SEND_FORMS(issend, ssend_init, SendMode::synchronous)
VMPI_SEND_FORMS(ibsend, bsend_init, SendMode::buffered)

}  // namespace vmpi::api

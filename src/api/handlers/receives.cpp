// Receives, probes, and the calls that both send and receive.
#include "api/requests.hpp"
#include "api/transfers.hpp"

namespace vmpi::api {
namespace {

[[gnu::always_inline]] inline Request& make_receive(Call& call, void* buf, MPI_Count count,
                                                    MPI_Datatype datatype, int source, int tag,
                                                    MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  return make_request(call, Request::Kind::receive, communicator,
                      incoming(call, communicator, buf, count, datatype, source, tag));
}

Request& start_exchange(Call& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                        int dest, int sendtag, void* recvbuf, MPI_Count recvcount,
                        MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  const Transfer out = outgoing(call, communicator, sendbuf, sendcount, sendtype, dest, sendtag);
  const Transfer in = incoming(call, communicator, recvbuf, recvcount, recvtype, source, recvtag);
  if (call.endpoint().try_send(call.here(), communicator, dest, sendtag, out.data)) {
    Request& request = make_request(call, Request::Kind::receive, communicator, in);
    call.endpoint().start_receive(call.here(), request);
    return request;
  }
  auto exchange = std::make_unique<Exchange>(communicator, out, in);
  if (sendbuf == recvbuf) exchange->copy_send_data();
  Request& request = call.endpoint().requests().take(*exchange.release(), communicator);
  start_request(call, request);
  return request;
}

Request& start_matched(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype,
                       MPI_Message* message) {
  RankState& self = call.self();
  if (required(message, "message") == MPI_MESSAGE_NO_PROC) {
    Request& request = make_receive(call, buf, count, datatype, MPI_PROC_NULL, 0, MPI_COMM_SELF);
    *message = MPI_MESSAGE_NULL;
    self.endpoint.start_receive(call.here(), request);
    return request;
  }
  if (self.messages.find(*message) == nullptr) {
    fail(MPI_ERR_ARG, "the message {} does not exist or has been received",
         static_cast<const void*>(*message));
  }
  const Buffer data = call.buffer(buf, count, datatype);
  const auto [communicator, claimed] =
      self.messages.remove(std::exchange(*message, MPI_MESSAGE_NULL));
  Request& request = make_request(call, Request::Kind::receive, *communicator,
                                  {claimed->envelope.source, claimed->envelope.tag, data});
  self.endpoint.start_receive(call.here(), request, *claimed);
  return request;
}

Probe checked_probe(Call& call, int source, int tag, MPI_Comm comm, MPI_Message* message,
                    MPI_Status* status) {
  check_source(call.communicator(comm), source, tag);
  return {comm, source, tag, message, status};
}

}  // namespace

int recv(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
         MPI_Comm comm, MPI_Status* status) {
  Request& request = make_receive(call, buf, count, datatype, source, tag, comm);
  call.endpoint().start_receive(call.here(), request);
  return block_on(call, request, status);
}

int irecv(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
          MPI_Comm comm, MPI_Request* request) {
  required(request, "request");
  Request& made = make_receive(call, buf, count, datatype, source, tag, comm);
  *request = handle_of(made);
  call.endpoint().start_receive(call.here(), made);
  return MPI_SUCCESS;
}

int recv_init(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
              MPI_Comm comm, MPI_Request* request) {
  required(request, "request");
  Request& made = make_receive(call, buf, count, datatype, source, tag, comm);
  made.persistent = true;
  *request = handle_of(made);
  return MPI_SUCCESS;
}

int sendrecv(Call& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
             int sendtag, void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
             int recvtag, MPI_Comm comm, MPI_Status* status) {
  return block_on(call,
                  start_exchange(call, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf,
                                 recvcount, recvtype, source, recvtag, comm),
                  status);
}

int isendrecv(Call& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
              int sendtag, void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
              int recvtag, MPI_Comm comm, MPI_Request* request) {
  MPI_Request& handle = required(request, "request");
  handle = handle_of(start_exchange(call, sendbuf, sendcount, sendtype, dest, sendtag, recvbuf,
                                    recvcount, recvtype, source, recvtag, comm));
  return MPI_SUCCESS;
}

int sendrecv_replace(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, int dest,
                     int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status* status) {
  return sendrecv(call, buf, count, datatype, dest, sendtag, buf, count, datatype, source, recvtag,
                  comm, status);
}

int isendrecv_replace(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, int dest,
                      int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Request* request) {
  return isendrecv(call, buf, count, datatype, dest, sendtag, buf, count, datatype, source, recvtag,
                   comm, request);
}

bool try_finish(Call& call, const Probe& wait, Fiber* waiter) {
  if (wait.source == MPI_PROC_NULL) {
    store_status({.source = MPI_PROC_NULL}, wait.status);
    if (wait.message != nullptr) *wait.message = MPI_MESSAGE_NO_PROC;
    return true;
  }
  Communicator& communicator = call.communicator(wait.comm);
  Message* message = Endpoint::probe(communicator, wait.source, wait.tag);
  if (message == nullptr) {
    if (waiter != nullptr) call.endpoint().listen(*waiter);
    return false;
  }
  const Envelope& envelope = message->envelope;
  store_status({envelope.source, envelope.tag, envelope.bytes}, wait.status);
  if (wait.message != nullptr) {
    Endpoint::claim(communicator, *message);
    *wait.message = call.self().messages.add({Ref(&communicator), message});
  }
  return true;
}

int probe(Call& call, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return wait_for(call, checked_probe(call, source, tag, comm, nullptr, status));
}

int mprobe(Call& call, int source, int tag, MPI_Comm comm, MPI_Message* message,
           MPI_Status* status) {
  return wait_for(call,
                  checked_probe(call, source, tag, comm, &required(message, "message"), status));
}

int iprobe(Call& call, int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  return poll_for(call, checked_probe(call, source, tag, comm, nullptr, status),
                  required(flag, "flag"));
}

int improbe(Call& call, int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
            MPI_Status* status) {
  return poll_for(call,
                  checked_probe(call, source, tag, comm, &required(message, "message"), status),
                  required(flag, "flag"));
}

int mrecv(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message,
          MPI_Status* status) {
  return block_on(call, start_matched(call, buf, count, datatype, message), status);
}

int imrecv(Call& call, void* buf, MPI_Count count, MPI_Datatype datatype, MPI_Message* message,
           MPI_Request* request) {
  MPI_Request& handle = required(request, "request");
  handle = handle_of(start_matched(call, buf, count, datatype, message));
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

#include "api/requests.hpp"
#include "api/transfers.hpp"

namespace vmpi::api {
namespace {

/// Holds part of the attached buffer until its data has been taken.
class BufferedSend final : public Exchange {
 public:
  BufferedSend(RankState& self, Communicator& communicator, const Transfer& transfer)
      : Exchange(communicator, transfer, {}), self_(self) {
    copy_send_data();
    self_.send_buffer.used += send().data.bytes;
  }

  void run(Worker& here) override {
    self_.endpoint.notify(here);
    Exchange::run(here);
  }

  ~BufferedSend() override { self_.send_buffer.used -= send().data.bytes; }

 private:
  RankState& self_;
};

}  // namespace

void send_buffered(const Call& call, Communicator& communicator, const Transfer& transfer) {
  if (transfer.peer == MPI_PROC_NULL) return;
  const SendBuffer& attached = call.self().send_buffer;
  const auto fits = [&] {
    return attached.address == MPI_BUFFER_AUTOMATIC ||
           transfer.data.bytes <= attached.size - attached.used;
  };
  if (!fits()) call.here().poll();
  if (!fits()) {
    fail(MPI_ERR_BUFFER, "{} bytes do not fit the attached buffer, of whose {} bytes {} are free",
         transfer.data.bytes, attached.size, attached.size - attached.used);
  }
  if (call.endpoint().try_send(call.here(), communicator, transfer.peer, transfer.tag,
                               transfer.data))
    return;
  Request& request = call.endpoint().requests().take(
      *new BufferedSend(call.self(), communicator, transfer), communicator);
  request.abandoned = true;
  start_request(call, request);
}

int buffer_attach(Call& call, void* buffer, MPI_Count size) {
  SendBuffer& attached = call.self().send_buffer;
  if (attached.address != nullptr)
    fail(MPI_ERR_BUFFER, "a buffer of {} bytes is already attached", attached.size);
  if (buffer == MPI_BUFFER_AUTOMATIC) size = 0;
  if (size < 0) fail(MPI_ERR_ARG, "the size {} is negative", size);
  if (size > 0 && buffer == nullptr)
    fail(MPI_ERR_BUFFER, "the buffer of {} bytes is a null pointer", size);
  attached.address = buffer;
  attached.size = size;
  return MPI_SUCCESS;
}

int buffer_detach(Call& call, void* buffer_addr, CountOut size) {
  if (!size) fail(MPI_ERR_ARG, "size is a null pointer");
  SendBuffer& attached = call.self().send_buffer;
  required(static_cast<void**>(buffer_addr), "buffer_addr") =
      std::exchange(attached.address, nullptr);
  size.store(std::exchange(attached.size, 0));
  return wait_for(call, Detach{});
}

bool try_finish(Call& call, const Detach& /*wait*/, Fiber* waiter) {
  if (call.self().send_buffer.used == 0) return true;
  call.endpoint().listen(*waiter);
  return false;
}

}  // namespace vmpi::api

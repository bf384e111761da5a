#pragma once

#include <cstddef>
#include <memory>

#include "matching/request.hpp"

namespace vmpi {

/// One direction of a transfer, as a call describes it.
struct Transfer {
  int peer = MPI_PROC_NULL;
  int tag = 0;
  Buffer data;
};

/// A send and a receive as one operation. Either may be with MPI_PROC_NULL.
class Exchange : public Operation {
 public:
  Exchange(Mailbox& mailbox, const Transfer& send, const Transfer& receive)
      : mailbox_(mailbox),
        send_(send),
        receive_(receive),
        send_type_(send.data.type),
        receive_type_(receive.data.type) {}

  /// Sends from a copy, so that the caller's buffer is free from now on.
  void copy_send_data() {
    copy_ = std::make_unique_for_overwrite<std::byte[]>(send_.data.bytes);
    pack(send_.data, 0, send_.data.bytes, copy_.get());
    send_.data = Buffer::contiguous(copy_.get(), send_.data.bytes);
  }

  void start(Worker& here) override {
    begin_round();
    start_receive(here, mailbox_, receive_.peer, receive_.tag, receive_.data);
    start_send(here, mailbox_, send_.peer, send_.tag, send_.data);
    if (end_round()) finish(here);
  }

  void run(Worker& here) override { finish(here); }

  [[nodiscard]] const Transfer& send() const { return send_; }
  [[nodiscard]] const Transfer& receive() const { return receive_; }

 private:
  Mailbox& mailbox_;
  Transfer send_;
  Transfer receive_;
  Ref<const Datatype> send_type_;
  Ref<const Datatype> receive_type_;
  std::unique_ptr<std::byte[]> copy_;
};

}  // namespace vmpi

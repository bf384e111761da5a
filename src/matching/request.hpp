#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "datatypes/buffer.hpp"
#include "runtime/worker.hpp"
#include "support/counted.hpp"
#include "support/list.hpp"

namespace vmpi {

class Mailbox;
struct Request;

struct Status {
  int source = MPI_ANY_SOURCE;
  int tag = MPI_ANY_TAG;
  std::int64_t bytes = 0;
  int error = MPI_SUCCESS;
  bool cancelled = false;
};

enum class SendMode : std::uint8_t { standard, synchronous, buffered };

/// Something made of several sends and receives, such as a collective. It runs as a task whenever
/// the last of its outstanding parts completes.
class Operation : public Task {
 public:
  virtual ~Operation() = default;

  virtual void start(Worker& here) = 0;

  /// Called as the rank, whenever it finds the request complete, to do what is best done last.
  virtual void collect() {}

  /// Called when the request that owns it is released.
  virtual void dispose() { delete this; }

  void part_done(Worker& here, const Request& part);

 protected:
  /// Starts a part that sends `data`, or receives into it.
  void start_send(Worker& here, Mailbox& mailbox, int destination, int tag, const Buffer& data);
  void start_receive(Worker& here, Mailbox& mailbox, int source, int tag, const Buffer& data);

  /// Parts are started in rounds. `end_round` says whether they have all completed already; if
  /// not, this runs as a task when they have.
  void begin_round() { ++outstanding_; }
  bool end_round() { return --outstanding_ == 0; }

  /// Completes the owning request, which may dispose of this.
  void finish(Worker& here);

  Status outcome_;      ///< that of the first part to fail, or else of the last receive
  bool exact_ = false;  ///< a message that does not fill its receive fails with MPI_ERR_COUNT

 private:
  friend class RequestTable;

  Request& add_part(bool sends, Mailbox& mailbox, int peer, int tag, const Buffer& data);

  int outstanding_ = 0;
  Request* request_ = nullptr;
};

struct alignas(64) Request {
  enum class Kind : std::uint8_t { send, receive, operation };
  enum class State : std::uint8_t { unused, inactive, pending, complete };

  [[nodiscard]] bool pending() const { return state == State::pending; }

  State state = State::unused;
  Kind kind = Kind::send;
  SendMode mode = SendMode::standard;
  bool persistent = false;
  bool abandoned = false;  ///< nobody will ask about it, so it is released when it completes
  bool posted = false;     ///< a receive that is waiting in a Matcher
  std::uint32_t index = 0;
  int peer = 0;  ///< in the communicator
  int tag = 0;
  Buffer buffer;
  Fiber* waiter = nullptr;
  Operation* operation = nullptr;  ///< what it stands for, or else what it is a part of

  Status status;
  Ref<Mailbox> mailbox;
  Ref<const Datatype> type;  ///< keeps the buffer's type alive
  Link<Request> link;
  std::uint64_t order = 0;  ///< among posted receives
};

/// A rank's requests. They never move, and each is known by its index.
class RequestTable {
 public:
  RequestTable();
  ~RequestTable();

  /// An inactive request whose flags, waiter and operation are clear.
  Request& take(Request::Kind kind, Mailbox& mailbox);
  Request& take(Operation& operation, Mailbox& mailbox);
  void release(Request& request);

  /// Null unless `index` is that of a request in use.
  [[nodiscard]] Request* find(std::uintptr_t index) const {
    if (index >= by_index_.size()) return nullptr;
    Request* request = by_index_[index];
    return request->state != Request::State::unused ? request : nullptr;
  }

  /// Releases every request.
  void clear();

 private:
  void grow();

  Request* unused_ = nullptr;
  std::vector<Request*> by_index_;
  std::vector<std::vector<Request>> blocks_;
};

}  // namespace vmpi

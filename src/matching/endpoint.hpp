#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "matching/mailbox.hpp"
#include "matching/request.hpp"
#include "runtime/rank.hpp"
#include "runtime/worker.hpp"

namespace vmpi {

class Remote;

/// A rank's end of the message path. Only the rank's worker, `here`, calls it. Nothing in it
/// suspends, and all of it is safe on fast paths. A call may leave tasks for Worker::run_tasks.
class Endpoint final : public Resident {
 public:
  /// Larger messages wait at the sender, to be copied once.
  static constexpr std::int64_t eager_limit = 2048;

  /// Offers up to this size are copied and released if no receive comes for them in time, because
  /// programs count on MPI_Send to buffer that much, although the standard tells them not to.
  static constexpr std::int64_t fetch_limit = 256 << 10;

  Endpoint(Rank& rank, Remote& remote);
  ~Endpoint();
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;

  [[nodiscard]] Rank& rank() const { return rank_; }
  [[nodiscard]] Remote& remote() const { return remote_; }
  [[nodiscard]] RequestTable& requests() { return requests_; }

  /// Routes a context's messages to `mailbox`, first those that came before it existed.
  void open(Worker& here, Mailbox& mailbox);

  // sending.cpp

  /// Sends in standard mode if that can be finished at once; false if it takes a request.
  bool try_send(Worker& here, Mailbox& mailbox, int destination, int tag, const Buffer& data);

  /// The same as Remote::write, to a member in another process. It is finished at once.
  void write(Worker& here, Mailbox& mailbox, int destination, int tag, const Buffer& data);

  /// Starts the send that `request` describes, in standard or synchronous mode.
  void start_send(Worker& here, Request& request);

  // receiving.cpp

  void start_receive(Worker& here, Request& request);

  /// Receives a message that `claim` has taken out of matching.
  void start_receive(Worker& here, Request& request, Message& message);

  /// The message that a receive would match now, or null.
  static Message* probe(Mailbox& mailbox, int source, int tag) {
    return mailbox.matcher_for(tag).find(source, tag);
  }
  static void claim(Mailbox& mailbox, Message& message) {
    mailbox.matcher_for(message.envelope.tag).remove(message);
  }

  /// Tries to cancel a pending send or receive, which then completes one way or the other.
  void cancel(Worker& here, Request& request);

  // endpoint.cpp

  /// Marks a pending request complete, and tells whoever waits for it.
  void complete(Worker& here, Request& request) {
    request.state = Request::State::complete;
    if (Fiber* waiter = std::exchange(request.waiter, nullptr)) {
      if (--waiter->countdown <= 0) waiter->wake(here);
    } else if (request.abandoned) {
      complete_abandoned(here, request);
    }
  }

  /// Has `fiber` woken at the next `notify`, which comes with each unexpected message.
  void listen(Fiber& fiber);
  void notify(Worker& here) {
    if (!listeners_.empty()) [[unlikely]]
      wake_listeners(here);
  }

  void leave(Worker& worker) override;
  void arrive(Worker& worker) override;
  void do_deferred(Worker& worker) override;

 private:
  friend class Fetch;
  friend class Mailbox;
  friend struct Delivery;

  void close(Mailbox& mailbox);
  Mailbox* mailbox_of(ContextId context) {
    if (recent_ != nullptr && recent_->context() == context) [[likely]]
      return recent_;
    return look_up(context);
  }
  Mailbox* look_up(ContextId context);
  void complete_abandoned(Worker& here, Request& request);
  void wake_listeners(Worker& here);

  static Envelope seal(Mailbox& mailbox, int destination, int tag, std::int64_t bytes,
                       Protocol protocol);
  void send_offer(Worker& here, Request& request, Protocol protocol);
  void accept(Worker& here, const Receipt& receipt);
  void accept(Worker& here, const Pull& pull);
  Request& offering(std::uint32_t index);
  void acknowledge(Worker& here, const Offer& offer, bool cancelled = false);

  void accept(Worker& here, const Envelope& envelope, const Buffer& data);
  void accept(Worker& here, const Envelope& envelope, const Offer& offer);
  template <typename Content>
  void accept_envelope(Worker& here, const Envelope& envelope, const Content& content);
  void sequence(Worker& here, Mailbox& mailbox, Message& message);
  void release_held(Worker& here, Mailbox& mailbox, int source);
  void match(Worker& here, Mailbox& mailbox, Message& message);
  void withdraw(Worker& here, Mailbox& mailbox, Message& withdrawal);
  void keep_stray(Worker& here, Message& message);
  void fill(Worker& here, Request& receive, const Envelope& envelope, const Buffer& data);
  void fill(Worker& here, Request& receive, const Envelope& envelope, const Offer& offer);

  // backlog.cpp: the bound on data that has arrived and not been received.
  Message& store(Worker& here, const Envelope& envelope, const Buffer& data);
  Message& store(Worker& here, const Envelope& envelope, const Offer& offer);
  void drop(Worker& here, Message& message);
  void void_offer(Message& message);
  void note_stored(Worker& here, std::size_t bytes);
  void set_congested(Worker& here, bool congested);

  // Senders on every worker read this, so it has a cache line to itself.
  alignas(64) std::atomic<bool> congested_{false};

  alignas(64) Rank& rank_;
  Mailbox* recent_ = nullptr;
  std::vector<Fiber*> listeners_;
  std::size_t stored_bytes_ = 0;
  std::size_t stored_limit_;
  BasicList<Message, Message::FetchLink> fetchable_;
  FlatMap<Mailbox*> mailboxes_;
  FlatMap<std::vector<Message*>> strays_;  // for contexts that have no mailbox yet, or any more
  bool stray_withdrawals_ = false;
  RequestTable requests_;
  Remote& remote_;
};

}  // namespace vmpi

#pragma once

#include <atomic>
#include <cstdint>

#include "support/clock.hpp"

namespace vmpi {

class Fiber;
class Worker;

/// One worker's part in balancing load inside a process.
///
/// An idle worker asks another for work once it has seen a fiber wait there for as long as a move
/// costs. Ranks that only take turns never wait that long, so they stay together. A rank is lent,
/// not given: it goes back after a while, so that noise does not scramble the mapping. Loans get
/// longer for as long as each return is followed by a new request.
class Balancer {
 public:
  explicit Balancer(Worker& worker) : worker_(worker) {}

  /// Called again and again while the worker has nothing useful to do.
  void while_idle(Time now);

  /// Called when a rank that this worker lent has come back.
  void note_return();

  /// Answers a request for work, if there is one.
  void answer();

  /// Only when the worker has no tasks or deferred work left.
  void on_tick(Time now);

 private:
  void watch_busiest(Time now);
  void ask();
  bool lend(Worker& borrower, std::uint64_t wanted);
  Duration next_loan_length();
  void end_loans(Time now);
  [[nodiscard]] bool movable(const Fiber& fiber) const;

  enum class Request : std::uint8_t { none, open, refused };

  Worker& worker_;

  // As a borrower.
  Worker* watched_ = nullptr;
  Time watched_since_;
  std::uint64_t watched_enqueued_ = 0;
  std::uint64_t watched_dequeued_ = 0;
  Time next_look_;
  bool interrupted_ = false;
  std::atomic<Request> request_{Request::none};
  std::uint64_t wanted_ = 0;

  // As a lender.
  std::atomic<Worker*> asker_{nullptr};
  Duration loan_length_{};
  bool returned_since_loan_ = false;
  std::uint64_t dequeued_at_last_move_ = 0;
  std::uint64_t enqueued_at_tick_ = 0;
};

}  // namespace vmpi

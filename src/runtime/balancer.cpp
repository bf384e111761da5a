#include "runtime/balancer.hpp"

#include <algorithm>
#include <vector>

#include "runtime/scheduler.hpp"
#include "runtime/worker.hpp"

namespace vmpi {
namespace {

using namespace std::chrono_literals;

/// About what it costs to refill a core's cache with a rank's data.
constexpr Duration cost_of_a_move = 50us;

constexpr Duration between_looks = 8us;
constexpr Duration after_refusal = 500us;
constexpr Duration shortest_loan = 16ms;
constexpr Duration longest_loan = 4s;

}  // namespace

void Balancer::while_idle(Time now) {
  if (!worker_.scheduler_.balance_ || now < next_look_) return;
  next_look_ = now + between_looks;

  const Request request = request_.load(std::memory_order_acquire);
  if (request == Request::open) {
    // The lender has not reached a switch by itself: its rank is computing.
    if (!std::exchange(interrupted_, true)) watched_->interrupt();
  } else if (request == Request::refused) {
    request_.store(Request::none, std::memory_order_relaxed);
    watched_ = nullptr;
    next_look_ = now + after_refusal;
  } else if (watched_ == nullptr ||
             watched_->dequeued_.load(std::memory_order_relaxed) >= watched_enqueued_) {
    watch_busiest(now);
  } else if (now - watched_since_ >= cost_of_a_move) {
    ask();
  }
}

void Balancer::watch_busiest(Time now) {
  watched_ = nullptr;
  watched_since_ = now;
  watched_enqueued_ = watched_dequeued_ = 0;
  for (const auto& other : worker_.scheduler_.workers_) {
    const std::uint64_t enqueued = other->enqueued_.load(std::memory_order_relaxed);
    const std::uint64_t dequeued = other->dequeued_.load(std::memory_order_relaxed);
    if (other.get() == &worker_ || enqueued <= dequeued + (watched_enqueued_ - watched_dequeued_)) {
      continue;
    }
    watched_ = other.get();
    watched_enqueued_ = enqueued;
    watched_dequeued_ = dequeued;
  }
}

void Balancer::ask() {
  // As many fibers as the lender got through while this worker waited.
  const std::uint64_t dequeued = watched_->dequeued_.load(std::memory_order_relaxed);
  wanted_ = std::max<std::uint64_t>(dequeued - std::exchange(watched_dequeued_, dequeued), 1);
  interrupted_ = false;
  request_.store(Request::open, std::memory_order_relaxed);
  Worker* nobody = nullptr;
  if (watched_->balancer_.asker_.compare_exchange_strong(nobody, &worker_)) {
    watched_->attention_.store(true);
  } else {
    request_.store(Request::none, std::memory_order_relaxed);
    watched_ = nullptr;
  }
}

void Balancer::answer() {
  Worker* borrower = asker_.load();
  if (borrower == nullptr) return;
  const bool lent = lend(*borrower, borrower->balancer_.wanted_);
  asker_.store(nullptr);
  borrower->balancer_.request_.store(lent ? Request::none : Request::refused,
                                     std::memory_order_release);
}

bool Balancer::movable(const Fiber& fiber) const {
  const Rank& rank = fiber.rank_;
  return &fiber != worker_.current_ && (&fiber != rank.first_fiber_.load() || rank.pins_ == 0);
}

bool Balancer::lend(Worker& borrower, std::uint64_t wanted) {
  // A rank must leave no work behind, and doing that work may pin it.
  worker_.do_deferred();
  const Fiber* current = worker_.current_;
  std::size_t runnable = current != nullptr && current->state_ == Fiber::State::running ? 1 : 0;
  std::vector<Fiber*> candidates;
  for (Fiber* fiber = worker_.ready_.first(); fiber != nullptr; fiber = fiber->ready_link.next) {
    ++runnable;
    if (movable(*fiber)) candidates.push_back(fiber);
  }
  const std::size_t count = std::min({wanted, runnable / 2, candidates.size()});
  if (count == 0) return false;

  // First the borrower's own ranks, then those nearest to its block, so that blocks stay whole.
  const int direction = borrower.index_ < worker_.index_ ? 1 : -1;
  const auto preference = [&](const Fiber* fiber) {
    return std::pair(&fiber->rank_.origin_ != &borrower, direction * fiber->rank_.id_);
  };
  std::ranges::partial_sort(candidates, candidates.begin() + std::ptrdiff_t(count), {}, preference);
  candidates.resize(count);

  const Time loan_ends = Clock::now() + next_loan_length();
  for (Fiber* fiber : candidates) {
    if (fiber == fiber->rank_.first_fiber_.load()) fiber->rank_.loan_ends_ = loan_ends;
    worker_.unready(*fiber);
    worker_.hand_over(*fiber, borrower);
  }
  return true;
}

void Balancer::note_return() {
  returned_since_loan_ = true;
  dequeued_at_last_move_ = worker_.dequeued_.load(std::memory_order_relaxed);
}

Duration Balancer::next_loan_length() {
  // Time is counted in turns of all this worker's ranks, whatever a step of the program takes.
  constexpr std::uint64_t turns = 8;
  const Scheduler& scheduler = worker_.scheduler_;
  const std::uint64_t soon = turns * (scheduler.local_size() / scheduler.worker_count() + 1);
  const std::uint64_t dequeued = worker_.dequeued_.load(std::memory_order_relaxed);
  if (dequeued - std::exchange(dequeued_at_last_move_, dequeued) > soon) {
    loan_length_ = shortest_loan;
  } else if (returned_since_loan_) {
    loan_length_ *= 2;
  }
  returned_since_loan_ = false;
  return loan_length_ = std::clamp(loan_length_, shortest_loan, longest_loan);
}

void Balancer::on_tick(Time now) {
  if (!worker_.scheduler_.balance_) return;
  end_loans(now);

  // A sleeping worker watches nobody, so wake one if a fiber has waited here for a whole tick.
  const std::uint64_t enqueued = worker_.enqueued_.load(std::memory_order_relaxed);
  const std::uint64_t dequeued = worker_.dequeued_.load(std::memory_order_relaxed);
  std::uint64_t waiting = std::max(std::exchange(enqueued_at_tick_, enqueued), dequeued) - dequeued;
  if (waiting == 0 && enqueued - dequeued > 1) waiting = 1;
  for (const auto& other : worker_.scheduler_.workers_) {
    if (waiting == 0) break;
    if (other->asleep_.load(std::memory_order_relaxed) == 0) continue;
    other->rouse();
    --waiting;
  }
}

void Balancer::end_loans(Time now) {
  for (Fiber* next = worker_.ready_.first(); next != nullptr;) {
    Fiber& fiber = *std::exchange(next, next->ready_link.next);
    Rank& rank = fiber.rank_;
    if (&rank.origin_ == &worker_ || &fiber != rank.first_fiber_.load()) continue;
    if (rank.loan_ends_ > now || !movable(fiber)) continue;
    worker_.unready(fiber);
    worker_.hand_over(fiber, rank.origin_);
  }
}

}  // namespace vmpi

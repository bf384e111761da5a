#include "launcher/job/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "launcher/job/waits.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

constexpr Duration endless_grace = Duration::max();
constexpr std::chrono::seconds roll_call_period{1};

std::string warn_unfinalized(const std::vector<int>& ranks) {
  if (ranks.empty()) return {};
  const std::string others = ranks.size() > 1 ? fmt::format(" and {} more", ranks.size() - 1) : "";
  return fmt::format("warning: rank {}{} exited without calling MPI_Finalize",
                     std::ranges::min(ranks), others);
}

}  // namespace

void Outcome::note(const report::Exited& exit) {
  const std::scoped_lock lock(mutex_);
  note_end(exit.rank);
  if (exit.status != 0) {
    // After MPI_Finalize nobody depends on this rank, and the others may have results to write.
    fail({status::of_code(exit.status),
          fmt::format("rank {} exited with status {}", exit.rank, exit.status)},
         exit.finalized ? endless_grace : failure_grace);
  } else if (!exit.finalized) {
    if (exit.initialized) unfinalized_.push_back(exit.rank);
    if (deserter_) return;
    deserter_ = exit;
    next_roll_call_ = Clock::now();
    changed_.notify_one();
  }
}

void Outcome::note(const report::Aborted& abort) {
  const std::scoped_lock lock(mutex_);
  note_end(abort.rank);
  fail({status::of_code(abort.code), abort.reason}, failure_grace);
}

void Outcome::note(const report::Crashed& crash) {
  const std::scoped_lock lock(mutex_);
  note_end(crash.rank);
  // A reader that has seen enough, as `head` has, is no news to the user.
  fail({status::killed_by(crash.signal), "", crash.signal == SIGPIPE ? -1 : crash.rank},
       crash.in_engine ? no_grace : failure_grace);
}

void Outcome::note(const report::Interrupted& interruption) {
  const std::scoped_lock lock(mutex_);
  // Ranks that die of the signal must not cut short those that handle it.
  interrupted_ = true;
  if (!failure_) failure_ = {status::killed_by(interruption.signal), ""};
  deadline_ = std::min(deadline_, Clock::now() + signal_grace);
  changed_.notify_one();
}

void Outcome::note(const report::Waiting& /*waiting*/) {
  const std::scoped_lock lock(mutex_);
  if (deserter_) fail({status::failure, describe_desertion()}, no_grace);
}

void Outcome::stalled(std::vector<Wait> waits) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(waits, [&](const Wait& wait) { return ended_[wait.rank]; });
  if (waits.empty()) return;
  std::ranges::sort(waits, {}, &Wait::rank);
  const bool in_mpi = std::ranges::any_of(waits, [](auto& wait) { return !wait.what.empty(); });
  const std::string cause = deserter_ && in_mpi
                                ? describe_desertion()
                                : "deadlock: every rank is blocked and no message is in flight";
  fail({status::failure, cause + describe_waits(waits)}, no_grace);
}

void Outcome::end_with(Verdict verdict, Duration grace) {
  const std::scoped_lock lock(mutex_);
  fail(std::move(verdict), grace);
}

Verdict Outcome::await(const std::function<void(const order::RollCall&)>& call_roll) {
  std::unique_lock lock(mutex_);
  for (bool first = true; live_ > 0 && Clock::now() < deadline_;) {
    if (Clock::now() < next_roll_call_) {
      changed_.wait_until(lock, std::min(deadline_, next_roll_call_));
      continue;
    }
    next_roll_call_ = Clock::now() + roll_call_period;
    lock.unlock();
    call_roll({std::exchange(first, false)});
    lock.lock();
  }
  if (!failure_) failure_ = {0, warn_unfinalized(unfinalized_)};
  return *failure_;
}

void Outcome::note_end(int rank) {
  if (ended_[rank]) return;  // it aborted, and then a signal killed it
  ended_[rank] = true;
  if (--live_ == 0) changed_.notify_one();
}

void Outcome::fail(Verdict verdict, Duration grace) {
  if (!failure_) failure_ = std::move(verdict);
  if (grace == endless_grace || (interrupted_ && grace != no_grace)) return;
  deadline_ = std::min(deadline_, Clock::now() + grace);
  changed_.notify_one();
}

std::string Outcome::describe_desertion() const {
  return fmt::format(
      "rank {} exited {} while other ranks need it", deserter_->rank,
      deserter_->initialized ? "without calling MPI_Finalize" : "before calling MPI_Init");
}

}  // namespace vmpi::launcher

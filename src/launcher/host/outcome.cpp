#include "launcher/host/outcome.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <thread>

#include "launcher/host/reports.hpp"
#include "launcher/signals.hpp"
#include "launcher/status.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {
namespace {

using namespace std::chrono_literals;

/// How long other ranks run on after a failure, so that rank 0 gets to print what went wrong.
constexpr Duration failure_grace = 500ms;
constexpr Duration no_grace = 0s;
constexpr Duration endless_grace = Duration::max();

/// How often to see whether anyone waits, perhaps for a deserter. Ranks that poll never stall.
constexpr Duration roll_call_period = 1s;

/// The report of a crash in the engine may need a lock that the crash left held.
constexpr Duration engine_crash_patience = 10s;

std::string warn_unfinalized(const std::vector<int>& ranks) {
  if (ranks.empty()) return {};
  const std::string others = ranks.size() > 1 ? fmt::format(" and {} more", ranks.size() - 1) : "";
  return fmt::format("warning: rank {}{} exited without calling MPI_Finalize",
                     std::ranges::min(ranks), others);
}

}  // namespace

void Outcome::watch(api::Engine& engine, Scheduler& scheduler) {
  engine_ = &engine;
  engine.on_abort = std::bind_front(&Outcome::aborted, this);
  scheduler.on_idle = [this](bool for_good) {
    if (for_good) stalled();
  };
}

void Outcome::wrote(int rank, image::Stream stream, std::string_view bytes) {
  console_.write(rank, stream, bytes);
}

void Outcome::notice(int rank, std::string_view text) {
  console_.say(fmt::format("rank {}: {}", rank, text));
}

void Outcome::exited(int rank, int exit_status) {
  const api::Phase phase = engine_->phase(rank);
  {
    const std::scoped_lock lock(mutex_);
    note_end(rank);
    if (exit_status != 0) {
      // After MPI_Finalize nobody depends on this rank, and the others may have results to write.
      fail({status::of_code(exit_status),
            fmt::format("rank {} exited with status {}", rank, exit_status)},
           phase == api::Phase::finalized ? endless_grace : failure_grace);
    } else if (phase != api::Phase::finalized) {
      if (phase == api::Phase::running) unfinalized_.push_back(rank);
      if (!deserter_) {
        deserter_ = {rank, phase};
        static_cast<void>(anyone_waiting());  // forgets polls from before now
        next_roll_call_ = Clock::now() + roll_call_period;
        changed_.notify_one();
      }
    }
  }
  console_.rank_ended(rank);
}

void Outcome::crashed(int rank, const image::Crash& crash) {
  const int exit_status = status::killed_by(crash.signal);
  {
    const std::scoped_lock lock(mutex_);
    note_end(rank);
    // A reader that has seen enough, as `head` has, is no news to the user.
    if (!failure_ && crash.signal != SIGPIPE) crash_ = {rank, crash};
    fail({exit_status, ""}, in_engine(crash) ? no_grace : failure_grace);
  }
  if (in_engine(crash)) {
    std::this_thread::sleep_for(engine_crash_patience);
    _exit(exit_status);
  }
  console_.rank_ended(rank);
}

void Outcome::aborted(int rank, int code, const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    note_end(rank);
    fail({status::of_code(code), reason}, failure_grace);
  }
  console_.rank_ended(rank);
}

void Outcome::interrupted(int signal) {
  const std::scoped_lock lock(mutex_);
  // Ranks that die of the signal must not cut short those that handle it.
  interrupted_ = true;
  if (!failure_) failure_ = {status::killed_by(signal), ""};
  deadline_ = std::min(deadline_, Clock::now() + signal_grace);
  changed_.notify_one();
}

void Outcome::stalled() {
  const std::scoped_lock lock(mutex_);
  if (live_ == 0) return;
  if (!failure_) {
    std::vector<Wait> waits;
    for (int rank = 0; rank < std::ssize(ended_); ++rank) {
      if (!ended_[rank]) waits.push_back({rank, engine_->describe_wait(rank)});
    }
    const bool in_mpi = std::ranges::any_of(waits, [](auto& wait) { return !wait.what.empty(); });
    const std::string cause = deserter_ && in_mpi
                                  ? describe_desertion()
                                  : "deadlock: every rank is blocked and no message is in flight";
    failure_ = {status::failure, cause + describe_waits(waits)};
  }
  deadline_ = Clock::now();
  changed_.notify_one();
}

Verdict Outcome::await() {
  std::unique_lock lock(mutex_);
  while (live_ > 0 && Clock::now() < deadline_) {
    changed_.wait_until(lock, std::min(deadline_, next_roll_call_));
    if (Clock::now() < next_roll_call_) continue;
    next_roll_call_ = Clock::now() + roll_call_period;
    if (anyone_waiting()) fail({status::failure, describe_desertion()}, no_grace);
  }
  if (!failure_) failure_ = {0, warn_unfinalized(unfinalized_)};
  lock.unlock();  // the failure and the crash no longer change
  if (!crash_) return *failure_;
  return {failure_->status, describe_crash(crash_->rank, crash_->crash)};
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
  const bool began = deserter_->phase == api::Phase::running;
  return fmt::format("rank {} exited {} while other ranks need it", deserter_->rank,
                     began ? "without calling MPI_Finalize" : "before calling MPI_Init");
}

bool Outcome::anyone_waiting() const {
  bool found = false;
  for (int rank = 0; rank < std::ssize(ended_); ++rank) {
    if (!ended_[rank] && engine_->waiting(rank)) found = true;  // asks all, since asking resets
  }
  return found;
}

}  // namespace vmpi::launcher

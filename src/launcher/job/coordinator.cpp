#include "launcher/job/coordinator.hpp"

#include <fmt/core.h>

#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

/// How long to wait for the others' last output when some may never answer.
constexpr std::chrono::milliseconds patience_after_loss{500};

}  // namespace

Coordinator::Coordinator(int ranks, int process_count, Console* console, Send send)
    : process_count_(process_count),
      console_(console),
      send_(std::move(send)),
      outcome_(ranks),
      stalls_(process_count) {}

void Coordinator::take(int process, const report::Wrote& output) {
  if (console_ != nullptr) console_->write(output.rank, output.error_stream, output.bytes);
  if (process != 0) send_(process, order::Credit{output.bytes.size()});
}

void Coordinator::take(int /*process*/, const report::Notice& notice) {
  if (console_ != nullptr) console_->say(fmt::format("rank {}: {}", notice.rank, notice.text));
}

void Coordinator::take(int /*process*/, const report::Census& census) {
  if (auto waits = stalls_.count(census)) outcome_.stalled(*std::move(waits));
}

void Coordinator::take(int /*process*/, const report::Stopped& stopped) {
  const std::scoped_lock lock(mutex_);
  ++stopped_;
  crash_ += stopped.crash;
  changed_.notify_one();
}

void Coordinator::take(int /*process*/, const auto& event) {
  outcome_.note(event);
  if constexpr (requires { event.rank; }) {
    if (console_ != nullptr) console_->rank_ended(event.rank);
  }
}

void Coordinator::hear(int process, const Report& report) {
  std::visit([&](const auto& what) { take(process, what); }, report);
}

void Coordinator::look_for_stall(const report::Census& own) {
  if (const auto census = stalls_.next_census(own, Clock::now())) order_all(*census);
}

void Coordinator::lose_process(const std::string& report) {
  outcome_.end_with({status::failure, report}, Outcome::no_grace);
  const std::scoped_lock lock(mutex_);
  if (loss_.empty()) loss_ = report;
  changed_.notify_one();
}

void Coordinator::order_all(const Order& order) const {
  // This process last, since it obeys before `send_` returns.
  for (int process = process_count_ - 1; process >= 0; --process) send_(process, order);
}

std::optional<Verdict> Coordinator::conclude() {
  Verdict verdict = outcome_.await([this](const order::RollCall& call) { order_all(call); });
  std::unique_lock lock(mutex_);
  if (dismissed_) return {};
  lock.unlock();
  order_all(order::Stop{verdict.crashed_rank});

  lock.lock();
  const auto all_stopped = [this] { return stopped_ == process_count_; };
  changed_.wait(lock, [&] { return all_stopped() || !loss_.empty() || dismissed_; });
  if (!changed_.wait_for(lock, patience_after_loss, all_stopped) && !loss_.empty() &&
      verdict.status == 0) {
    verdict = {status::failure, loss_};
  }
  verdict.report += crash_;
  return verdict;
}

void Coordinator::dismiss() {
  {
    const std::scoped_lock lock(mutex_);
    dismissed_ = true;
    changed_.notify_one();
  }
  outcome_.end_with({}, Outcome::no_grace);
}

bool Coordinator::complete() {
  const std::scoped_lock lock(mutex_);
  return loss_.empty();
}

}  // namespace vmpi::launcher

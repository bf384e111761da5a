#include "transport/control_line.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <utility>

#include "transport/quarantine.hpp"

namespace vmpi::transport {
namespace {

using namespace std::chrono_literals;

constexpr int heartbeats_per_limit = 10;

/// A handler is likely to end the process, so the others are given time to hear of a failure first.
/// Otherwise they would blame this process instead.
constexpr int periods_to_spread_news = 3;

/// How long a released process waits for the last receipts to leave or to come.
constexpr Duration linger = 2s;

}  // namespace

ControlLine::ControlLine(const Provider& provider, const NetworkOptions& options,
                         const Directory& peers, int process)
    : directory_(peers),
      process_(process),
      silence_limit_(static_cast<int>(
          std::clamp<Duration::rep>(options.silence_limit / ControlHandler::period, 2, INT32_MAX))),
      courier_(provider, options, peers, {process, 0},
               [this](int culprit, std::string reason) { report(culprit, std::move(reason)); }) {}

void ControlLine::order(auto change) {
  const std::lock_guard lock(mutex_);
  change(orders_);
  courier_.rouse();
}

void ControlLine::start() {
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { run(); });
}

void ControlLine::stop() {
  order([](Orders& orders) { orders.stop = true; });
  if (thread_.joinable()) thread_.join();
}

void ControlLine::listen(ControlHandler& handler) {
  order([&](Orders& orders) { orders.handler = &handler; });
}

void ControlLine::send(int process, std::string_view message) {
  order([&](Orders& orders) { orders.messages.push_back({process, std::string(message)}); });
}

void ControlLine::report(int process, std::string reason) {
  order([&](Orders& orders) { orders.errors.push_back({process, std::move(reason)}); });
}

void ControlLine::begin_closing() {
  order([](Orders& orders) { orders.close = true; });
}

std::optional<bool> ControlLine::await_outcome(Duration patience) {
  std::unique_lock lock(mutex_);
  concluded_.wait_for(lock, patience, [this] { return outcome_.has_value(); });
  return outcome_;
}

void ControlLine::conclude(bool success) {
  const std::lock_guard lock(mutex_);
  if (!outcome_) outcome_ = success;
  concluded_.notify_all();
}

void ControlLine::run() {
  pthread_setname_np(pthread_self(), "vmpi-control");
  Time next_period = Clock::now();
  while (take_orders()) {
    courier_.advance();
    courier_.read_arrivals(
        [this](Place from, const Record& record) { return read(from.process, record); });
    if (const Time now = Clock::now(); now >= next_period) {
      // Periods that were missed are not made up for, so time in which this process did not run
      // (the host was swamped, or the job was suspended) never counts as another's silence.
      next_period =
          std::max(next_period, now - ControlHandler::period / 2) + ControlHandler::period;
      on_period();
    }
    go_on_closing();
    deliver();
    courier_.sleep(stage_ == Stage::released ? Clock::now() + 200us : next_period);
  }
}

bool ControlLine::take_orders() {
  std::unique_lock lock(mutex_);
  const auto messages = std::exchange(orders_.messages, {});
  const auto errors = std::exchange(orders_.errors, {});
  handler_ = orders_.handler;
  if (orders_.close && stage_ == Stage::open) stage_ = Stage::closing;
  if (orders_.stop) return false;
  lock.unlock();

  for (const Note& message : messages) transmit_message(message.process, message.text);
  for (const Note& error : errors) {
    if (stage_ < Stage::finished) {
      declare(error.process, error.text);
    } else if (std::ranges::count(suspicions_, error.process, &Failure::process) == 0) {
      // The peer may merely have had its release before this process.
      suspicions_.push_back({error, silence_limit_});
    }
  }
  return true;
}

void ControlLine::transmit(int process, Kind kind, std::string_view bytes) {
  std::uint32_t number = 0;
  if (kind > Kind::receipt) {
    if (process == process_) {
      handle(process, kind, std::string(bytes));
      return;
    }
    number = peers_[process].next_to_send++;
    ++receipts_due_;
  }
  Courier::Lane& lane = courier_.lane(process);
  std::ranges::copy(std::as_bytes(std::span(bytes)),
                    courier_.append(lane, kind, bytes.size(), number));
  courier_.flush(lane);
}

void ControlLine::transmit_message(int process, std::string_view message) {
  for (; message.size() > Port::max_record; message.remove_prefix(Port::max_record)) {
    transmit(process, Kind::message_part, message.substr(0, Port::max_record));
  }
  transmit(process, Kind::message_end, message);
}

bool ControlLine::read(int from, const Record& record) {
  if ((from + 1) % directory_.process_count() == process_) silent_periods_ = 0;
  if (record.kind == Kind::heartbeat) return true;
  if (record.kind == Kind::receipt) {
    if (receipts_due_ == 0) return false;
    --receipts_due_;
    return true;
  }
  if (record.kind < Kind::receipt) return false;

  Peer& peer = peers_[from];
  const auto* text = reinterpret_cast<const char*>(record.bytes.data());
  peer.early[record.number] = {record.kind, std::string(text, record.bytes.size())};
  while (auto entry = peer.early.extract(peer.next_to_handle)) {
    ++peer.next_to_handle;
    transmit(from, Kind::receipt);
    if (!handle(from, entry.mapped().first, entry.mapped().second)) return false;
  }
  return true;
}

bool ControlLine::handle(int from, Kind kind, const std::string& bytes) {
  switch (kind) {
    case Kind::message_part: peers_[from].message += bytes; return true;
    case Kind::message_end:
      messages_.push_back({from, std::exchange(peers_[from].message, {}) + bytes});
      return true;
    case Kind::failure: {
      const auto process = load<std::int32_t>(std::as_bytes(std::span(bytes)));
      if (lost_.insert(process).second) {
        const int wait = from == process_ ? periods_to_spread_news : 0;
        failures_.push_back({{process, bytes.substr(sizeof process)}, wait});
      }
      return true;
    }
    case Kind::finished:
      if (++finished_processes_ == directory_.process_count()) {
        for (int to = 0; to < directory_.process_count(); ++to) transmit(to, Kind::release);
      }
      return process_ == 0;
    case Kind::release:
      if (from != 0 || stage_ != Stage::finished) return false;
      stage_ = Stage::released;
      leave_by_ = Clock::now() + linger;
      return true;
    default: return false;
  }
}

void ControlLine::on_period() {
  for (Failure& failure : failures_) --failure.periods_to_wait;
  if (stage_ == Stage::released) return;
  watch_neighbour();
  for (Failure& suspicion : suspicions_) {
    if (--suspicion.periods_to_wait == 0) declare(suspicion.process, suspicion.text);
  }
  if (handler_ != nullptr) handler_->on_period();
}

void ControlLine::watch_neighbour() {
  const int count = directory_.process_count();
  if (count == 1) return;
  const int next = (process_ + 1) % count;
  if (periods_++ % std::max(silence_limit_ / heartbeats_per_limit, 1) == 0 &&
      !lost_.contains(next)) {
    transmit(next, Kind::heartbeat);
  }
  if (++silent_periods_ > silence_limit_) {
    const std::chrono::duration<double> silence = silence_limit_ * ControlHandler::period;
    declare((process_ + count - 1) % count,
            fmt::format("nothing was heard from it for {:g} s", silence.count()));
  }
}

void ControlLine::declare(int process, const std::string& reason) {
  if (lost_.contains(process)) return;
  const std::int32_t index = process;
  const std::string notice = std::string(reinterpret_cast<const char*>(&index), sizeof index) +
                             fmt::format("{} (noticed by process {})", reason, process_);
  for (int to = 0; to < directory_.process_count(); ++to) transmit(to, Kind::failure, notice);
}

void ControlLine::deliver() {
  if (handler_ != nullptr) {
    for (const Note& message : std::exchange(messages_, {})) {
      handler_->on_message(message.process, message.text);
    }
  } else if (stage_ == Stage::open) {
    return;
  }
  while (!failures_.empty() && failures_.front().periods_to_wait <= 0) {
    if (handler_ != nullptr)
      handler_->on_failure(failures_.front().process, failures_.front().text);
    failures_.erase(failures_.begin());
    conclude(false);
  }
}

void ControlLine::go_on_closing() {
  if (!lost_.empty()) return;
  if (stage_ == Stage::closing && receipts_due_ == 0) {
    stage_ = Stage::finished;
    transmit(0, Kind::finished);
  }
  // Process 0 must know that its releases arrived; the others, that their receipts have left.
  if (stage_ == Stage::released &&
      ((courier_.drained() && (process_ != 0 || receipts_due_ == 0)) || Clock::now() > leave_by_)) {
    conclude(true);
  }
}

}  // namespace vmpi::transport

#include "transport/fabric_port.hpp"

#include <algorithm>

#include "runtime/worker.hpp"
#include "support/check.hpp"

namespace vmpi::transport {
namespace {

using namespace std::chrono_literals;

/// A pause of this length ends a burst.
constexpr Duration burst_gap = 20us;

/// A busy worker polls in earnest this often, and reads the clock once in so many calls.
constexpr Duration busy_poll_period = 50us;
constexpr unsigned calls_per_look = 4;

/// Senders that never pause must not keep the receiver's fibers from running.
constexpr int rounds_per_poll = 16;

constexpr std::size_t backed_up_bytes = std::size_t{2} << 20;
constexpr Duration retry_period = 1ms;

/// For counters that one thread writes and others read.
void count(std::atomic<std::uint64_t>& counter) {
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

}  // namespace

FabricPort::FabricPort(const Provider& provider, const NetworkOptions& options,
                       const Directory& peers, Place self, FailureReport report)
    : courier_(provider, options, peers, self, std::move(report)),
      batches_(options.interruptible),
      transfers_(courier_, options.secret) {
  if (provider.writes()) rings_.emplace(courier_);
}

void FabricPort::attach(Worker& worker, RecordReader& reader, std::size_t largest_piece) {
  worker_ = &worker;
  reader_ = &reader;
  transfers_.set_largest_piece(largest_piece);
  worker.set_port(*this);
}

void FabricPort::add_to(Traffic& traffic) const {
  traffic.records_read += records_read_.load();
  traffic.records_sent += records_sent_.load();
  traffic.transfers_in_progress += transfers_.in_progress();
}

std::byte* FabricPort::reserve(Place to, std::size_t bytes) {
  VMPI_CHECK(bytes <= max_record);
  reserved_ = &courier_.lane(peer_at(to));
  return courier_.append(*reserved_, Kind::data, bytes);
}

void FabricPort::publish() {
  count(records_sent_);
  Courier::Lane& lane = *reserved_;
  if (lane.held) return;
  // Replies are always held: the poll that prompted them sends them before it returns.
  if (reading_ || in_burst(lane)) {
    if (held_.empty() && !reading_) alarm_.set();
    lane.held = true;
    held_.push_back(&lane);
    return;
  }
  lane.burst = burst_;
  courier_.flush(lane);
  last_send_ = Clock::now();
}

bool FabricPort::try_write(Place to, std::span<const std::byte> record) {
  VMPI_CHECK(record.size() <= max_written);
  if (!rings_ || !rings_->write(peer_at(to), record)) return false;
  count(records_sent_);
  return true;
}

bool FabricPort::in_burst(const Courier::Lane& lane) const {
  return batches_ && lane.burst == burst_ &&
         (!held_.empty() || Clock::now() - last_send_ < burst_gap);
}

void FabricPort::release_held() {
  if (held_.empty()) return;
  alarm_.clear();
  for (Courier::Lane* lane : held_) {
    lane->held = false;
    courier_.flush(*lane);
  }
  held_.clear();
  last_send_ = Clock::now();
}

bool FabricPort::backed_up(Place to) const {
  const Courier::Lane* lane = courier_.find_lane(peer_at(to));
  return lane != nullptr && lane->unsent_bytes >= backed_up_bytes;
}

std::uint64_t FabricPort::receive_bulk(Place from, std::span<std::byte> data, Task& done) {
  if (!data.empty()) return transfers_.receive(peer_at(from), data, done);
  worker_->add_task(done);
  return 0;
}

void FabricPort::send_bulk(Place to, std::uint64_t ticket, std::span<const std::byte> data,
                           Task& done) {
  if (data.empty()) return worker_->add_task(done);
  transfers_.send(peer_at(to), ticket, data, done);
}

bool FabricPort::poll(bool urgent) {
  if (!urgent && (++busy_calls_ % calls_per_look != 0 || Clock::now() < next_poll_)) return false;
  if (reading_) return false;
  if (urgent) ++burst_;
  const bool sent = !held_.empty();
  release_held();
  // The clock is read here, where no message is waiting for it.
  const Time now = Clock::now();
  next_poll_ = now + busy_poll_period;
  alarm_.tidy(now);
  return exchange() || sent;
}

bool FabricPort::exchange() {
  bool happened = false;
  for (int round = 0; round < rounds_per_poll; ++round) {
    courier_.advance();
    reading_ = true;
    const auto reader = [this](Place from, const Record& record) { return read(from, record); };
    const int packets =
        courier_.read_arrivals(reader) + (rings_ ? rings_->read_arrivals(reader) : 0);
    reading_ = false;
    release_held();
    happened |= transfers_.advance(worker_) || packets > 0;
    // Looking again is a system call, for which the reader of a lone packet should not wait.
    if (packets <= 1) break;
  }
  return happened;
}

bool FabricPort::read(Place from, const Record& record) {
  if (record.kind == Kind::request || record.kind == Kind::clearance) {
    return transfers_.read(peer_at(from), record);
  }
  if (record.kind == Kind::ring_request || record.kind == Kind::grant ||
      record.kind == Kind::credit) {
    return rings_ ? rings_->read(peer_at(from), record) : record.kind == Kind::ring_request;
  }
  if (record.kind != Kind::data) return false;
  const bool sound = worker_ == nullptr || reader_->read(*worker_, from, record.bytes);
  count(records_read_);
  return sound;
}

void FabricPort::sleep(Time deadline) {
  release_held();
  if (transfers_.refused()) deadline = std::min(deadline, Clock::now() + retry_period);
  if (!rings_ || !rings_->granted()) return courier_.sleep(deadline);
  courier_.sleep(deadline, [this] { return rings_->has_arrival(); });
}

bool FabricPort::wind_down() {
  worker_ = nullptr;
  return poll(/*urgent=*/true) || !courier_.drained() || transfers_.in_progress() > 0;
}

}  // namespace vmpi::transport

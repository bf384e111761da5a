#include "transport/courier.hpp"

#include <fmt/core.h>
#include <rdma/fi_errno.h>

#include <algorithm>
#include <utility>

#include "support/thread_pointer.hpp"
#include "transport/shuffle.hpp"

namespace vmpi::transport {
namespace {

using namespace std::chrono_literals;
using Type = Operation::Type;

constexpr int most_receive_buffers = 16;

/// Keeps one peer that does not read from using up the send queue.
constexpr int most_posted_per_lane = 32;

/// TCP providers queue injected packets without bound and without a word. After this many, one is
/// sent in the ordinary way, and whether that ends shows whether the peer keeps up.
constexpr int most_injected_in_a_row = 256;

constexpr Duration shortest_nap = 50us;
constexpr Duration longest_busy_nap = 1ms;
constexpr Duration longest_idle_nap = 20ms;

/// Some providers have timers that only polling serves.
constexpr Duration longest_sleep = 1s;

/// Anyone who can connect can cause these, by sending too much or hanging up. If it was a process
/// of the job that hung up, the control line says so.
bool may_come_from_outside(int error) {
  return error == FI_ETRUNC || error == FI_EMSGSIZE || error == FI_ECANCELED ||
         error == FI_ENOTCONN || error == FI_ECONNRESET || error == FI_ECONNABORTED;
}

}  // namespace

Courier::Courier(const Provider& provider, const NetworkOptions& options, const Directory& peers,
                 Place self, FailureReport report)
    : endpoint_(provider, options.always_register),
      peers_(peers),
      header_{options.secret, static_cast<std::uint32_t>(self.process),
              static_cast<std::uint32_t>(self.worker)},
      report_(std::move(report)),
      receive_buffers_(std::clamp(endpoint_.receive_limit() / 2, 1, most_receive_buffers)),
      // On shm a packet that is injected costs no system call, and the receiver can start sooner.
      batch_size_(provider.is_shared_memory() ? std::min(endpoint_.inject_size(), max_packet)
                                              : max_packet) {
  if (options.shuffle) {
    const std::uint64_t place = std::uint64_t{header_.process} << 16 | header_.worker;
    shuffle_ = std::make_unique<Shuffle>(*options.shuffle ^ place << 24);
  }
  for (int i = 0; i < receive_buffers_; ++i) unposted_.push(pool_.take(Type::receive_packet));
  post_receives();
}

Courier::~Courier() { endpoint_.shut(); }

Courier::Lane& Courier::make_lane(int peer) {
  lanes_.resize(peers_.size());
  lanes_[peer] = std::make_unique<Lane>();
  lanes_[peer]->peer = peer;
  return *lanes_[peer];
}

void Courier::make_room(Lane& lane, std::size_t room) {
  if (lane.open != nullptr) {
    if (lane.filled + room <= batch_size_ && !(shuffle_ && shuffle_->one_in(4))) return;
    const EngineScope scope;
    close_packet(lane);
    // A sender that never pauses would otherwise never learn that its sends have ended.
    if (lane.stuck_) advance();
  }
  lane.open = &pool_.take(Type::send_packet);
  lane.open->peer = lane.peer;
  std::memcpy(lane.open->bytes.get(), &header_, sizeof header_);
  lane.filled = sizeof header_;
}

void Courier::flush(Lane& lane) {
  // Behind a queue, the packet may as well go on filling. `advance` closes it in the end.
  if (lane.open == nullptr || lane.stuck_) return;
  const EngineScope scope;
  close_packet(lane);
}

void Courier::close_packet(Lane& lane) {
  submit_packet(*std::exchange(lane.open, nullptr), lane.filled);
}

void Courier::write(int peer, RemoteAddress target, std::span<const std::byte> bytes) {
  const EngineScope scope;
  const std::size_t tear = shuffle_ ? shuffle_->tear(bytes.size()) : 0;
  write_part(peer, target + tear, bytes.subspan(tear));
  if (tear != 0) write_part(peer, target, bytes.first(tear));
}

void Courier::write_part(int peer, RemoteAddress target, std::span<const std::byte> bytes) {
  Packet& packet = pool_.take(Type::write);
  packet.peer = peer;
  packet.target = target;
  std::ranges::copy(bytes, packet.bytes.get());
  submit_packet(packet, bytes.size());
}

void Courier::submit_packet(Packet& packet, std::size_t bytes) {
  endpoint_.enroll(packet);  // while its buffer is whole; a failure recurs when it is posted
  packet.buffer = packet.buffer.first(bytes);
  lane(packet.peer).unsent_bytes += bytes;
  submit(packet);
}

void Courier::send_piece(Operation& piece) {
  const EngineScope scope;
  submit(piece);
}

void Courier::submit(Operation& send) {
  ++unfinished_sends_;
  if (!shuffle_ || !shuffle_->detains(send)) enqueue(send);
}

void Courier::enqueue(Operation& send) {
  Lane& to = lane(send.peer);
  to.queue_.push(send);
  if (to.stuck_ || push(to)) return;
  to.stuck_ = true;
  stuck_.push_back(&to);
}

/// Returns whether the lane's queue is now empty.
bool Courier::push(Lane& lane) {
  while (Operation* send = lane.queue_.first()) {
    bool ended = false;
    send->error = start(lane, *send, ended);
    if (send->error == FI_EAGAIN) return false;
    lane.queue_.remove(*send);
    if (ended || send->error != 0) end_send(*send);
  }
  return true;
}

int Courier::start(Lane& lane, Operation& send, bool& ended) {
  if (lane.address_ == FI_ADDR_NOTAVAIL) {
    if (const int error = endpoint_.resolve(peers_.address_of(lane.peer), lane.address_)) {
      return error;
    }
  }
  if (send.type != Type::send_piece && send.buffer.size() <= endpoint_.inject_size() &&
      lane.injected_ < most_injected_in_a_row) {
    const int error = endpoint_.inject(send, lane.address_);
    ended = error == 0;
    if (ended) ++lane.injected_;
    return error;
  }
  if (lane.posted_ == most_posted_per_lane || posted_sends_ == endpoint_.send_limit()) {
    return FI_EAGAIN;
  }
  if (const int error = endpoint_.post(send, lane.address_)) return error;
  ++lane.posted_;
  ++posted_sends_;
  return 0;
}

void Courier::end_send(Operation& send) {
  --unfinished_sends_;
  if (send.type == Type::send_piece) return end_piece(send);
  if (send.error != 0) blame(peers_.process_of(send.peer), "a send to it failed", send.error);
  lanes_[send.peer]->unsent_bytes -= send.buffer.size();
  pool_.give(static_cast<Packet&>(send));
}

bool Courier::receive_piece(Operation& piece) {
  const EngineScope scope;
  piece.error = endpoint_.post(piece);
  if (piece.error == FI_EAGAIN) return false;
  if (piece.error == 0) {
    ++awaited_pieces_;
  } else {
    end_piece(piece);
  }
  return true;
}

void Courier::end_piece(Operation& piece) {
  piece.region.reset();
  const int process = peers_.process_of(piece.peer);
  if (piece.error != 0) return blame(process, "a bulk transfer with it failed", piece.error);
  if (piece.type == Type::receive_piece && piece.received != piece.buffer.size()) {
    return blame(process, "it sent a bulk transfer of the wrong length");
  }
  finished_.push(piece);
}

void Courier::end_packet_receive(Operation& packet) {
  if (packet.error == 0 && packet.received <= max_packet) return arrived_.push(packet);
  if (packet.error != 0 && !may_come_from_outside(packet.error)) {
    blame(-1, "a receive failed", packet.error);
  }
  unposted_.push(packet);
}

void Courier::post_receives() {
  while (Operation* packet = unposted_.first()) {
    const int error = endpoint_.post(*packet);
    if (error == FI_EAGAIN) return;
    unposted_.remove(*packet);
    if (error != 0) blame(-1, "a receive could not be posted", error);
  }
}

void Courier::advance() {
  const EngineScope scope;
  post_receives();
  Operations ended;
  if (const int error = endpoint_.collect(ended)) blame(-1, "an endpoint failed", error);
  while (Operation* operation = ended.pop()) {
    if (operation->type == Type::receive_packet) {
      end_packet_receive(*operation);
    } else if (operation->type == Type::receive_piece) {
      --awaited_pieces_;
      end_piece(*operation);
    } else {
      Lane& lane = *lanes_[operation->peer];
      --lane.posted_;
      --posted_sends_;
      lane.injected_ = 0;
      end_send(*operation);
    }
  }
  if (shuffle_) {
    while (Operation* send = shuffle_->release()) enqueue(*send);
  }
  std::erase_if(stuck_, [this](Lane* lane) {
    if (!push(*lane)) return false;
    if (lane->open != nullptr) close_packet(*lane);
    lane->stuck_ = !push(*lane);
    return !lane->stuck_;
  });
}

/// Naps grow with the wait, and so add about 3% to it at most.
Duration Courier::nap(Duration asleep_for, bool expects_writes) const {
  const bool refused = !stuck_.empty() || !unposted_.empty();
  const bool wakes = endpoint_.wakes() && (!expects_writes || endpoint_.wakes_for_writes());
  if (wakes && !refused) return longest_sleep;
  const bool busy = refused || posted_sends_ > 0 || awaited_pieces_ > 0;
  return std::clamp(asleep_for / 32, shortest_nap, busy ? longest_busy_nap : longest_idle_nap);
}

void Courier::sleep(Time deadline, const std::function<bool()>& written) {
  const Time start = Clock::now();
  while (true) {
    advance();
    const Time now = Clock::now();
    if (!arrived_.empty() || !finished_.empty() || now >= deadline) return;
    // In this order, because asking may let a write land, which leaves no other trace.
    const bool may_block = endpoint_.may_block();
    if (written && written()) return;
    Time until = std::min(deadline, now + nap(now - start, written != nullptr));
    if (shuffle_) until = std::clamp(shuffle_->next_release(), now, until);
    if (endpoint_.wait(bell_, may_block ? until - now : Duration::zero())) return bell_.silence();
  }
}

void Courier::blame(int process, const char* what, int error) {
  const EngineScope scope;
  report_(process >= 0 ? process : static_cast<int>(header_.process),
          error != 0 ? fmt::format("{}: {}", what, Library::get().strerror(error)) : what);
}

}  // namespace vmpi::transport

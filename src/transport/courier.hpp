#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "transport/directory.hpp"
#include "transport/endpoint.hpp"
#include "transport/packet_pool.hpp"
#include "transport/wire.hpp"

namespace vmpi::transport {

class Shuffle;

/// Is told, inside an EngineScope, the process to blame and why.
using FailureReport = std::function<void(int process, std::string reason)>;

/// Carries records and pieces through one endpoint. It packs records into packets, queues what the
/// provider cannot take yet, and keeps receives posted. For one thread at a time, and for fast
/// paths: it opens an EngineScope where it needs one.
class Courier {
 public:
  /// What is on its way to one peer. A peer that is slow, or not yet connected, holds up no other.
  struct Lane {
    int peer = 0;
    Packet* open = nullptr;  ///< records collect here
    std::size_t filled = 0;
    std::size_t unsent_bytes = 0;  ///< in closed packets whose sends have not ended
    std::uint64_t burst = 0;       ///< the caller's
    bool held = false;             ///< the caller's

   private:
    friend class Courier;
    fi_addr_t address_ = FI_ADDR_NOTAVAIL;
    Operations queue_;
    int posted_ = 0;
    int injected_ = 0;
    bool stuck_ = false;
  };

  /// In a Quarantine. `peers` must be complete before anything is sent or read.
  Courier(const Provider& provider, const NetworkOptions& options, const Directory& peers,
          Place self, FailureReport report);
  ~Courier();

  [[nodiscard]] Endpoint& endpoint() { return endpoint_; }
  [[nodiscard]] const Directory& peers() const { return peers_; }

  /// Null unless a test asked for one.
  [[nodiscard]] Shuffle* shuffle() const { return shuffle_.get(); }

  Lane& lane(int peer) {
    Lane* lane = find_lane(peer);
    return lane != nullptr ? *lane : make_lane(peer);
  }
  [[nodiscard]] Lane* find_lane(int peer) const {
    return static_cast<std::size_t>(peer) < lanes_.size() ? lanes_[peer].get() : nullptr;
  }

  /// Room for a record, to be filled before the next call. It leaves at `flush`, or sooner.
  std::byte* append(Lane& lane, Kind kind, std::size_t bytes, std::uint32_t number = 0) {
    const std::size_t room = footprint(bytes);
    if (lane.open == nullptr || lane.filled + room > batch_size_ || shuffle_) make_room(lane, room);
    std::byte* record = lane.open->bytes.get() + lane.filled;
    lane.filled += room;
    std::memset(record + room - 8, 0, 8);  // padding must not give old bytes away
    const RecordHeader header{static_cast<std::uint16_t>(bytes), kind, number};
    std::memcpy(record, &header, sizeof header);
    return record + sizeof header;
  }
  void flush(Lane& lane);

  /// Sends a record of the transport's own at once.
  template <typename Value>
  void tell(int peer, Kind kind, const Value& value) {
    std::memcpy(append(lane(peer), kind, sizeof value), &value, sizeof value);
    flush(lane(peer));
  }

  /// Writes a copy of a few bytes into the peer's memory.
  void write(int peer, RemoteAddress target, std::span<const std::byte> bytes);

  void send_piece(Operation& piece);

  /// False if the provider cannot take it now. No more than `piece_limit` may be posted at once.
  bool receive_piece(Operation& piece);
  [[nodiscard]] int piece_limit() const { return endpoint_.receive_limit() - receive_buffers_; }

  /// Lets the provider work, and retries what it refused. Calls nothing but the FailureReport.
  void advance();

  /// Calls `read(from, record)`, which says whether that made sense, for each record that
  /// `advance` has found. Returns the number of packets.
  template <typename Read>
  int read_arrivals(Read read) {
    int packets = 0;
    for (; Operation* packet = arrived_.pop(); ++packets) {
      Decoder decoder(packet->buffer.first(packet->received), header_.secret, peers_.workers());
      bool sound = decoder.verdict() != Decoder::Verdict::malformed;
      while (sound && decoder.has_record()) sound = read(decoder.from(), decoder.take_record());
      if (!sound) blame(decoder.from().process, "it sent a malformed packet");
      unposted_.push(*packet);  // a reply is more pressing than posting this again
    }
    return packets;
  }

  /// A piece that has been sent or received, or null.
  Operation* take_finished_piece() { return finished_.pop(); }

  /// Whether the provider has finished with everything that was flushed.
  [[nodiscard]] bool drained() const { return unfinished_sends_ == 0; }

  /// Keeps advancing, asleep in between, until there is a packet to read or a piece to take, or
  /// until `rouse` or the deadline. Inside an EngineScope. If peers may write to us,
  /// `written` says whether they have, which ends the sleep too.
  void sleep(Time deadline, const std::function<bool()>& written = {});

  /// From any thread, inside an EngineScope.
  void rouse() const { bell_.ring(); }

  void blame(int process, const char* what, int error = 0);

 private:
  Lane& make_lane(int peer);
  void make_room(Lane& lane, std::size_t room);
  void close_packet(Lane& lane);
  void write_part(int peer, RemoteAddress target, std::span<const std::byte> bytes);
  void submit_packet(Packet& packet, std::size_t bytes);
  void submit(Operation& send);
  void enqueue(Operation& send);
  bool push(Lane& lane);
  int start(Lane& lane, Operation& send, bool& ended);
  void end_send(Operation& send);
  void end_packet_receive(Operation& packet);
  void end_piece(Operation& piece);
  void post_receives();
  [[nodiscard]] Duration nap(Duration asleep_for, bool expects_writes) const;

  Endpoint endpoint_;
  const Directory& peers_;
  PacketHeader header_;
  FailureReport report_;
  std::unique_ptr<Shuffle> shuffle_;
  Bell bell_;
  PacketPool pool_;
  int receive_buffers_;
  std::size_t batch_size_;  // a packet is larger only for a single record

  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> stuck_;
  int posted_sends_ = 0;
  int unfinished_sends_ = 0;
  int awaited_pieces_ = 0;
  Operations unposted_;
  Operations arrived_;
  Operations finished_;
};

}  // namespace vmpi::transport

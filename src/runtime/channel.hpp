#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "support/prefetch.hpp"

namespace vmpi {

class Worker;

/// Packets from one worker to another, in order. It grows instead of filling up, so a sender never
/// waits. A packet's flag shares a cache line with its first bytes (smp/pingpong).
class Channel {
 public:
  /// Runs on the receiving worker, on a fast path. Must not suspend.
  using Handler = void (*)(Worker& here, std::byte* body);

  static constexpr std::size_t max_body = std::size_t{17} << 10;

  /// A process has a channel for each pair of its `workers`, so with more of them each is smaller.
  explicit Channel(int workers);
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// For the sender: room for the next packet's body, aligned to 16 bytes.
  std::byte* reserve(std::size_t bytes) {
    if (write_ + span_of(bytes) + cell_size > write_end_) [[unlikely]]
      extend(span_of(bytes));
    return write_ + sizeof(Header);
  }

  /// For the sender: hands over the packet whose body was just reserved.
  void publish(Handler handler, std::size_t bytes) {
    std::byte* packet = write_;
    write_ += span_of(bytes);
    stamp(packet, handler, span_of(bytes));
    // The receiver has these lines from the last lap, and stores would fetch them one by one
    // (smp/stream).
    prefetch_to_write(write_ + lookahead);
  }

  /// For the sender: whether the receiver is megabytes behind.
  [[nodiscard]] bool backed_up() const {
    return bytes_written_ - bytes_read_.load(std::memory_order_relaxed) > backed_up_bytes;
  }

  /// For the sender: whether the receiver has packets to read.
  [[nodiscard]] bool unread() const {
    return expected_.load(std::memory_order_relaxed) != next_stamp_;
  }

  /// For the receiver.
  [[nodiscard]] bool has_packet() const {
    return stamp_at(read_).load(std::memory_order_acquire) ==
           expected_.load(std::memory_order_relaxed);
  }

  /// For a receiver that has found packets queued: starts to load those behind them (smp/stream).
  void prefetch_burst() const {
    for (std::size_t ahead = lookahead / 2; ahead != 0; ahead -= cell_size)
      __builtin_prefetch(read_ + ahead);
  }

  /// For the receiver: runs the handler of the packet that `has_packet` saw.
  void handle_packet(Worker& here) {
    std::byte* packet = read_;
    const Header& header = *reinterpret_cast<Header*>(packet);
    expected_.store(header.stamp + 1, std::memory_order_relaxed);
    if (header.handler == nullptr) [[unlikely]]
      return follow();
    read_ += header.span;
    header.handler(here, packet + sizeof(Header));
  }

 private:
  struct Header {
    std::uint32_t stamp;  // the packet's number, written last
    std::uint32_t span;
    Handler handler;  // null: the body is the next Chunk
  };

  static constexpr std::size_t cell_size = 64;
  static constexpr std::size_t lookahead = 8 * cell_size;
  static constexpr std::size_t backed_up_bytes = std::size_t{4} << 20;

  static constexpr std::size_t span_of(std::size_t body) {
    return (sizeof(Header) + body + cell_size - 1) & ~(cell_size - 1);
  }
  static std::atomic_ref<std::uint32_t> stamp_at(std::byte* cell) {
    return std::atomic_ref(reinterpret_cast<Header*>(cell)->stamp);
  }

  void stamp(std::byte* packet, Handler handler, std::size_t span) {
    const std::uint32_t number = next_stamp_++;
    // What an earlier payload left where the next packet will start must not pass for its stamp.
    if (stamp_at(write_).load(std::memory_order_relaxed) == next_stamp_) [[unlikely]] {
      stamp_at(write_).store(number, std::memory_order_relaxed);
    }
    auto& header = *reinterpret_cast<Header*>(packet);
    header.span = static_cast<std::uint32_t>(span);
    header.handler = handler;
    stamp_at(packet).store(number, std::memory_order_release);
  }

  using Chunk = std::span<std::byte>;

  static Chunk new_chunk(std::size_t bytes);
  static void delete_chunk(std::byte* chunk);
  Chunk take_chunk(std::size_t span);
  void extend(std::size_t span);
  void follow();

  std::size_t chunk_size_;  // but for a packet that needs more

  alignas(128) std::byte* write_;
  std::byte* write_end_;
  std::uint32_t next_stamp_ = 1;
  std::size_t bytes_written_ = 0;

  alignas(128) std::byte* read_;
  Chunk read_chunk_;
  std::atomic<std::uint32_t> expected_{1};

  // Chunks on their way back to the sender.
  static constexpr int spare_count = 4;
  alignas(128) std::atomic<std::byte*> spares_[spare_count] = {};
  std::atomic<std::size_t> bytes_read_{0};
};

}  // namespace vmpi

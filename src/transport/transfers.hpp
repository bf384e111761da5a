#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "transport/courier.hpp"

namespace vmpi::transport {

/// A port's bulk transfers. Each goes in pieces, which are tagged messages. The receiver gives
/// every piece a serial number, and the tag is that plus a number that only the job knows.
///
/// No piece is sent before its receive is posted, since a provider would have to buffer it or stop
/// reading the connection. Usually the receive is posted before the ticket exists. Otherwise the
/// ticket says so, and the sender requests a clearance for each piece.
class Transfers {
 public:
  Transfers(Courier& courier, const Secret& secret);
  ~Transfers();

  void set_largest_piece(std::size_t bytes) { largest_piece_ = bytes; }

  /// As in Port, for buffers that are not empty.
  std::uint64_t receive(int peer, std::span<std::byte> data, Task& done);
  void send(int peer, std::uint64_t ticket, std::span<const std::byte> data, Task& done);

  /// Takes a request or a clearance. False if it names no piece that waits for one.
  bool read(int peer, const Record& record);

  /// Posts receives that were requested, and adds the tasks of finished transfers to `worker`,
  /// if there still is one. Returns whether any piece had finished.
  bool advance(Worker* worker);

  /// Whether `advance` has something to retry, though no event will say when.
  [[nodiscard]] bool refused() const { return !requested_.empty() && posted_ < limit_; }

  /// From any thread.
  [[nodiscard]] std::uint64_t in_progress() const { return in_progress_.load(); }

 private:
  struct Transfer;
  struct Piece : Operation {
    Transfer* transfer = nullptr;
  };
  struct Transfer {
    std::vector<Piece> pieces;
    std::size_t unfinished;
    Task& done;
    Link<Transfer> link{};
  };

  Transfer& begin(Operation::Type type, int peer, std::uint64_t serial, std::span<std::byte> data,
                  Task& done);
  [[nodiscard]] std::uint64_t serial_of(const Operation& piece) const {
    return piece.tag - first_tag_;
  }
  bool post(Operation& piece);
  void tell(Kind kind, const Operation& piece);

  Courier& courier_;
  std::uint64_t first_tag_;
  std::size_t largest_piece_ = SIZE_MAX;
  int limit_;
  int posted_ = 0;
  std::uint64_t next_serial_ = 0;
  List<Transfer, &Transfer::link> transfers_;  // owned
  std::atomic<std::uint64_t> in_progress_{0};

  std::map<std::uint64_t, Piece*> unrequested_;  // receives, by serial
  Operations requested_;
  std::map<std::pair<int, std::uint64_t>, Piece*> uncleared_;  // sends, by peer and serial
};

}  // namespace vmpi::transport

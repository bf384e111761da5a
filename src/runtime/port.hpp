#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/clock.hpp"

namespace vmpi {

class Task;
class Worker;

/// A worker of any process of the job.
struct Place {
  int process = 0;
  int worker = 0;
};

/// Takes the records that come from other processes, on a fast path.
class RecordReader {
 public:
  /// `record` is aligned to 8 bytes and lasts until the return. It comes from the job, but nothing
  /// in it has been checked. False says that it is malformed, which ends the job.
  virtual bool read(Worker& here, Place from, std::span<const std::byte> record) = 0;

 protected:
  ~RecordReader() = default;
};

/// One worker's way to other processes. Only that worker calls it, except for `rouse`, and it does
/// so on fast paths. Nothing here suspends or refuses work. Nothing arrives in any given order.
class Port {
 public:
  static constexpr std::size_t max_record = (std::size_t{16} << 10) + 128;
  static constexpr std::size_t max_written = 48;

  /// Room, aligned to 8 bytes, for a record that `publish` then sends. Records for one place may
  /// be batched, but never wait long, and a lone one does not wait at all.
  virtual std::byte* reserve(Place to, std::size_t bytes) = 0;
  virtual void publish() = 0;

  /// Sends a record of up to `max_written` bytes at once, by an RDMA write, to be read like any
  /// other. False, and nothing is sent, if it cannot go that way now.
  virtual bool try_write(Place /*to*/, std::span<const std::byte> /*record*/) { return false; }

  /// Whether megabytes for this place are waiting for the network.
  [[nodiscard]] virtual bool backed_up(Place to) const = 0;

  /// A transfer of any length straight between two buffers of that length. The receiver goes first,
  /// and then tells the sender the ticket and its own place. Each side's task is added to its
  /// worker when its buffer is free again.
  virtual std::uint64_t receive_bulk(Place from, std::span<std::byte> data, Task& done) = 0;
  virtual void send_bulk(Place to, std::uint64_t ticket, std::span<const std::byte> data,
                         Task& done) = 0;

  /// Sends what is due and reads what has come. A busy worker calls this very often, so unless
  /// `urgent` it costs next to nothing most of the time. Returns whether anything happened.
  virtual bool poll(bool urgent) = 0;

  /// Blocks until `poll` has something to do, `rouse` has been called, or the deadline.
  /// Inside an EngineScope. It calls no RecordReader and adds no task.
  virtual void sleep(Time deadline) = 0;

  /// From any thread, inside an EngineScope: ends the current or the next `sleep`.
  virtual void rouse() = 0;

 protected:
  ~Port() = default;
};

}  // namespace vmpi

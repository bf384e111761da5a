#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "matching/envelope.hpp"
#include "matching/records.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi {

/// The message path between this process and the others. Any worker may use it. Ranks are world
/// ranks here, and those that are sent to are in other processes.
class Remote final : public RecordReader {
 public:
  /// Records of RecordKind::onesided are passed on to `onesided`.
  Remote(const Scheduler& scheduler, RecordReader& onesided);

  /// Whether this much eager data may be sent to the rank.
  [[nodiscard]] bool has_room(Worker& here, int rank, std::int64_t bytes) const {
    return bytes <= max_eager_bytes && congestion_[rank].load(std::memory_order_relaxed) % 2 == 0 &&
           !here.port()->backed_up(scheduler_.place_of(rank));
  }

  void send(Worker& here, int sender, int rank, const Envelope& envelope, const Buffer& data) const;
  void send(Worker& here, int rank, const Envelope& envelope, const Offer& offer) const;

  /// Sends at most 16 bytes, by an RDMA write if the port can.
  void write(Worker& here, int sender, int rank, const Envelope& envelope,
             const Buffer& data) const;

  void acknowledge(Worker& here, const Offer& offer, bool cancelled) const;

  /// Has the first bytes of the offered data sent into `data`, which is not empty.
  void pull(Worker& here, const Offer& offer, std::span<std::byte> data, Task& done) const;

  /// Tells the other processes that one of our ranks has become congested, or ceased to be.
  void announce_congestion_change(Worker& here, int rank);

  bool read(Worker& here, Place from, std::span<const std::byte> bytes) override;

 private:
  const Scheduler& scheduler_;
  RecordReader& onesided_;
  std::vector<std::atomic<std::uint64_t>> congestion_;  // as in CongestionRecord
};

}  // namespace vmpi

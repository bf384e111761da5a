#pragma once

#include <cstring>
#include <new>
#include <vector>

#include "onesided/records.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::onesided {

class Agent;

/// Gets a record to the Agent of a rank, in this process or another, on that rank's worker. Any
/// worker may use it. A record is never handled within the call that sends it.
class Router final : public RecordReader {
 public:
  explicit Router(const Scheduler& scheduler)
      : scheduler_(scheduler), agents_(scheduler.job_size()) {}

  /// For each rank of the process, before any runs.
  void enrol(int rank, Agent& agent) { agents_[rank] = &agent; }

  /// Sends `record`, under a head for the world rank, and `trailing` bytes that `fill` writes.
  template <typename T, typename Fill>
  void send(Worker& here, int rank, const T& record, std::size_t trailing, Fill fill) {
    const auto write = [&](std::byte* bytes) {
      const RecordHead head{RecordKind::onesided, static_cast<std::uint16_t>(T::verb), rank};
      std::memcpy(bytes, &record, sizeof record);
      std::memcpy(bytes, &head, sizeof head);
      fill(bytes + sizeof record);
    };
    if (const Rank* local = scheduler_.rank(rank)) {
      return send_packet(here, *local, {}, sizeof record + trailing, write);
    }
    write(here.port()->reserve(scheduler_.place_of(rank), sizeof record + trailing));
    here.port()->publish();
  }

  template <typename T>
  void send(Worker& here, int rank, const T& record) {
    send(here, rank, record, 0, [](std::byte* /*end*/) {});
  }

  bool read(Worker& here, Place from, Bytes bytes) override;

 private:
  /// The record follows.
  struct Packet {
    Router* router;
    Place from;
    std::size_t bytes;
  };
  static_assert(sizeof(Packet) + Port::max_record <= Channel::max_body);

  template <typename Write>
  void send_packet(Worker& here, const Rank& rank, Place from, std::size_t bytes, Write write) {
    here.send(rank.worker(), on_packet, sizeof(Packet) + bytes, [&](std::byte* body) {
      new (body) Packet{this, from, bytes};
      write(body + sizeof(Packet));
    });
  }
  static void on_packet(Worker& here, std::byte* body);

  const Scheduler& scheduler_;
  std::vector<Agent*> agents_;
};

}  // namespace vmpi::onesided

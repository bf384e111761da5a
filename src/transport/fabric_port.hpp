#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "runtime/port.hpp"
#include "transport/alarm.hpp"
#include "transport/courier.hpp"
#include "transport/network.hpp"
#include "transport/rings.hpp"
#include "transport/transfers.hpp"

namespace vmpi::transport {

/// A Port on a libfabric endpoint of its own. What it adds to the Courier is when to send.
///
/// A burst is the records that a worker publishes in quick succession, without running out of work.
/// A burst's first record for each place goes at once, since it may be the only one. The rest are
/// held until the worker next polls in earnest, which the alarm makes sure is soon.
class FabricPort final : public Port {
 public:
  FabricPort(const Provider& provider, const NetworkOptions& options, const Directory& peers,
             Place self, FailureReport report);

  [[nodiscard]] Endpoint& endpoint() { return courier_.endpoint(); }
  [[nodiscard]] Alarm& alarm() { return alarm_; }

  /// Every port of the job must be given the same `largest_piece`.
  void attach(Worker& worker, RecordReader& reader, std::size_t largest_piece);

  /// From any thread.
  void add_to(Traffic& traffic) const;

  /// In place of `poll` once the worker has stopped: goes on sending, and drops what comes.
  /// Returns whether anything is still under way.
  bool wind_down();

  std::byte* reserve(Place to, std::size_t bytes) override;
  void publish() override;
  bool try_write(Place to, std::span<const std::byte> record) override;
  [[nodiscard]] bool backed_up(Place to) const override;
  std::uint64_t receive_bulk(Place from, std::span<std::byte> data, Task& done) override;
  void send_bulk(Place to, std::uint64_t ticket, std::span<const std::byte> data,
                 Task& done) override;
  bool poll(bool urgent) override;
  void sleep(Time deadline) override;
  void rouse() override { courier_.rouse(); }

 private:
  [[nodiscard]] int peer_at(Place place) const { return courier_.peers().peer_at(place); }
  [[nodiscard]] bool in_burst(const Courier::Lane& lane) const;
  void release_held();
  bool exchange();
  bool read(Place from, const Record& record);

  Courier courier_;
  bool batches_;
  Transfers transfers_;
  std::optional<Rings> rings_;
  Worker* worker_ = nullptr;
  RecordReader* reader_ = nullptr;

  Courier::Lane* reserved_ = nullptr;
  std::vector<Courier::Lane*> held_;
  std::uint64_t burst_ = 1;
  Time last_send_;
  Alarm alarm_;

  bool reading_ = false;
  unsigned busy_calls_ = 0;
  Time next_poll_;

  std::atomic<std::uint64_t> records_sent_{0};
  std::atomic<std::uint64_t> records_read_{0};
};

}  // namespace vmpi::transport

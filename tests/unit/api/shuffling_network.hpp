// Ports between schedulers of one process, which deliver records in a random order.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "runtime/scheduler.hpp"

namespace vmpi {

class ShufflingNetwork {
 public:
  /// For every process, before any runs.
  void attach(Scheduler& scheduler, RecordReader& reader) {
    for (int index = 0; index < scheduler.worker_count(); ++index) {
      Worker& worker = scheduler.worker(index);
      const Place place{scheduler.process(), index};
      worker.set_port(
          ports_.try_emplace({place.process, index}, *this, worker, place, reader).first->second);
    }
  }

  std::atomic<long> records_sent{0};
  std::atomic<long> writes_tried{0};

 private:
  struct Parcel {
    Place from;
    std::vector<std::uint64_t> words;
    std::size_t bytes = 0;
    Task* transferred = nullptr;  ///< if set, there is no record
  };

  class End final : public Port {
   public:
    End(ShufflingNetwork& network, Worker& worker, Place place, RecordReader& reader)
        : network_(network), worker_(worker), place_(place), reader_(reader) {}

    std::byte* reserve(Place to, std::size_t bytes) override {
      to_ = to;
      parcel_ = {place_, std::vector<std::uint64_t>(bytes / 8 + 1), bytes};
      return reinterpret_cast<std::byte*>(parcel_.words.data());
    }
    void publish() override {
      ++network_.records_sent;
      network_.end(to_).accept(std::move(parcel_));
    }
    bool try_write(Place to, std::span<const std::byte> record) override {
      if (++network_.writes_tried % 4 == 0) return false;
      std::ranges::copy(record, reserve(to, record.size()));
      publish();
      return true;
    }
    [[nodiscard]] bool backed_up(Place /*to*/) const override { return false; }

    std::uint64_t receive_bulk(Place /*from*/, std::span<std::byte> data, Task& done) override {
      const std::lock_guard lock(mutex_);
      awaited_.emplace_back(data, &done);
      return awaited_.size() - 1;
    }
    void send_bulk(Place to, std::uint64_t ticket, std::span<const std::byte> data,
                   Task& done) override {
      End& receiver = network_.end(to);
      std::unique_lock lock(receiver.mutex_);
      const auto [buffer, received] = receiver.awaited_.at(ticket);
      lock.unlock();
      std::ranges::copy(data, buffer.begin());
      receiver.accept({place_, {}, 0, received});
      accept({place_, {}, 0, &done});
    }

    bool poll(bool /*urgent*/) override {
      std::unique_lock lock(mutex_);
      if (inbox_.empty()) return false;
      std::swap(inbox_[random_() % inbox_.size()], inbox_.back());
      const Parcel parcel = std::move(inbox_.back());
      inbox_.pop_back();
      lock.unlock();
      if (parcel.transferred != nullptr) {
        worker_.add_task(*parcel.transferred);
      } else if (!reader_.read(worker_, parcel.from,
                               std::as_bytes(std::span(parcel.words)).first(parcel.bytes))) {
        FAIL_CHECK("a record was refused");
      }
      return true;
    }

    void sleep(Time /*deadline*/) override {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    void rouse() override {}

   private:
    void accept(Parcel parcel) {
      const std::lock_guard lock(mutex_);
      inbox_.push_back(std::move(parcel));
    }

    ShufflingNetwork& network_;
    Worker& worker_;
    Place place_;
    RecordReader& reader_;
    Place to_;
    Parcel parcel_;
    std::minstd_rand random_;
    std::mutex mutex_;
    std::vector<Parcel> inbox_;
    std::vector<std::pair<std::span<std::byte>, Task*>> awaited_;
  };

  End& end(Place place) { return ports_.at({place.process, place.worker}); }

  std::map<std::pair<int, int>, End> ports_;
};

}  // namespace vmpi

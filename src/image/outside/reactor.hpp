#pragma once

#include <sched.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "image/machine/host.hpp"
#include "support/clock.hpp"

namespace vmpi::image {

/// Waits for descriptors and times on behalf of all ranks, on a thread that starts when first
/// needed. Callbacks run there, at most once each. One may come early, or just after its Watch has
/// gone, so it must look for itself at what it waited for.
class Reactor {
 public:
  using Callback = std::function<void()>;

  /// Cancels the callback when destroyed, which must be before its descriptor is closed.
  class Watch {
   public:
    Watch() = default;
    Watch(Watch&& other) noexcept
        : reactor_(std::exchange(other.reactor_, nullptr)), id_(other.id_) {}
    Watch& operator=(Watch other) noexcept {
      std::swap(reactor_, other.reactor_);
      std::swap(id_, other.id_);
      return *this;
    }
    ~Watch() {
      if (reactor_ != nullptr) reactor_->cancel(id_);
    }

   private:
    friend class Reactor;
    Watch(Reactor& reactor, std::uint64_t id) : reactor_(&reactor), id_(id) {}

    Reactor* reactor_ = nullptr;
    std::uint64_t id_ = 0;
  };

  explicit Reactor(const cpu_set_t& cpus) : cpus_(cpus) {}
  ~Reactor() { stop(); }

  /// `events` are poll(2)'s. A file that cannot be polled never becomes readier than it is.
  [[nodiscard]] Watch when_ready(int fd, std::uint32_t events, Callback callback);
  [[nodiscard]] Watch at(Time time, Callback callback);

  /// No callback runs after this.
  void stop();

 private:
  struct Entry {
    Callback callback;
    int fd = -1;  // negative for a time
    std::uint32_t events = 0;
    Time time = {};
  };

  std::uint64_t add(Entry entry);
  void cancel(std::uint64_t id);
  Callback take(std::uint64_t id);
  void update_interest(int fd);
  void set_alarm(Time time);
  void run();
  std::vector<Callback> take_due(int fd, std::uint32_t events, std::uint64_t first_new_id);

  const cpu_set_t& cpus_;
  std::mutex mutex_;
  std::condition_variable stopped_;
  bool running_ = false;
  bool stopping_ = false;
  HostFd epoll_;
  HostFd alarm_;
  std::uint64_t next_id_ = 0;
  std::unordered_map<std::uint64_t, Entry> entries_;
  std::unordered_map<int, std::set<std::uint64_t>> by_fd_;
  std::set<std::pair<Time, std::uint64_t>> by_time_;
};

inline timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {seconds.count(), std::chrono::nanoseconds(duration - seconds).count()};
}

}  // namespace vmpi::image

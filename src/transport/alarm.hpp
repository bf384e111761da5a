// How records that a port holds back still leave when its rank goes on to compute.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "support/clock.hpp"
#include "transport/descriptor.hpp"

namespace vmpi {
class Worker;
}

namespace vmpi::transport {

/// Interrupts a worker between 60 and 120 microseconds after `set`, unless `clear` comes first.
/// Both are for the worker's fast paths. The kernel's timer is left running from one `set` to the
/// next, so that a stream of bursts makes few system calls.
class Alarm {
 public:
  Alarm();

  void set();
  void clear() { wanted_.store(false, std::memory_order_relaxed); }

  /// For when the alarm is clear: stops the timer if it is about to wake a thread for nothing.
  void tidy(Time now);

 private:
  friend class AlarmThread;

  void start_timer(Duration delay);

  Descriptor timer_;
  Time expiry_;
  std::atomic<bool> wanted_{false};
};

/// Sleeps until an alarm goes off.
class AlarmThread {
 public:
  struct Client {
    Alarm* alarm;
    Worker* worker;
  };

  explicit AlarmThread(std::vector<Client> clients);
  ~AlarmThread() { stop_.ring(); }

 private:
  void run();

  std::vector<Client> clients_;
  Bell stop_;
  std::jthread thread_;
};

}  // namespace vmpi::transport

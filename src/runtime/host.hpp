#pragma once

#include <chrono>

namespace vmpi {

class Fiber;
class Worker;

/// How often a Host calls Worker::tick on a worker that is awake.
inline constexpr std::chrono::milliseconds tick_period{4};

/// What the runtime asks of whoever supplies the ranks' code. Plain functions need none of it,
/// and are never preempted; images need all of it. Every call is made inside an EngineScope.
class Host {
 public:
  virtual ~Host() = default;

  /// On the worker's thread, before it runs any fiber and after it has run the last.
  virtual void worker_starts(Worker& /*worker*/) {}
  virtual void worker_ends(Worker& /*worker*/) {}

  /// On the worker's thread. Ticks should pause in between.
  virtual void worker_sleeps(Worker& /*worker*/) {}
  virtual void worker_wakes(Worker& /*worker*/) {}

  /// From any thread: makes the fiber running on `worker` call Fiber::attend soon.
  virtual void interrupt(Worker& /*worker*/) {}

  /// On the fiber's last worker, once no stack of the fiber is in use. Must not suspend.
  virtual void fiber_finished(Fiber& /*fiber*/) {}
};

}  // namespace vmpi

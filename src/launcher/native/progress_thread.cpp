#include "launcher/native/progress_thread.hpp"

#include <pthread.h>

#include <algorithm>

#include "transport/quarantine.hpp"

namespace vmpi::launcher {
namespace {

using namespace std::chrono_literals;

/// The pause doubles each time that there was nothing to do.
constexpr Duration shortest_pause = 250us;
constexpr Duration longest_pause = 16ms;

}  // namespace

void ProgressThread::start(const api::Engine& engine, const Network& network) {
  const transport::SignalsBlocked blocked;
  thread_ = std::jthread([&](const std::stop_token& stop) { run(engine, network, stop); });
}

void ProgressThread::interrupt(Worker& /*worker*/) {
  const std::scoped_lock lock(mutex_);
  urgent_ = true;
  interrupted_.notify_one();
}

void ProgressThread::run(const api::Engine& engine, const Network& network,
                         const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "vmpi-progress");
  for (Duration pause = shortest_pause; !stop.stop_requested();) {
    {
      std::unique_lock lock(mutex_);
      interrupted_.wait_for(lock, stop, pause, [this] { return urgent_; });
      urgent_ = false;
    }
    const Traffic before = network.traffic();
    const bool useful =
        engine.progress() && (before.transfers_in_progress > 0 || network.traffic() != before);
    pause = useful ? shortest_pause : std::min(2 * pause, longest_pause);
  }
}

}  // namespace vmpi::launcher

#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/engine.hpp"
#include "runtime/host.hpp"
#include "transport/network.hpp"

namespace vmpi::launcher {

/// Keeps a native rank's messages moving while its program computes.
class ProgressThread final : public Host {
 public:
  void start(const api::Engine& engine, const Network& network);
  void stop() { thread_ = {}; }

  void interrupt(Worker& worker) override;

 private:
  void run(const api::Engine& engine, const Network& network, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any interrupted_;
  bool urgent_ = false;
  std::jthread thread_;
};

}  // namespace vmpi::launcher

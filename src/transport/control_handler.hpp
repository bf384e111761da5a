#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace vmpi {

/// Takes what comes over the control line, on that line's own thread, whatever the workers are
/// doing. A call may use Network::send and Network::traffic. It must not take seconds, since the
/// same thread shows that this process is alive.
class ControlHandler {
 public:
  static constexpr std::chrono::milliseconds period{100};

  /// Messages from one process come in the order in which it sent them.
  virtual void on_message(int from, std::string_view message) = 0;

  /// Once in each `period`.
  virtual void on_period() {}

  /// `process` is lost, or traffic with it failed; it is this process if no other is to blame.
  /// Every process that can still be reached is told, once for each lost process.
  virtual void on_failure(int process, const std::string& reason) = 0;

 protected:
  ~ControlHandler() = default;
};

}  // namespace vmpi

#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <variant>

#include "launcher/job/messages.hpp"
#include "transport/network.hpp"

namespace vmpi::launcher {

/// Carries reports and orders over the network's control line. That line's thread must never wait,
/// so what it brings is queued; and a process's output is held back while much of it is unwritten.
class ControlLink final : public ControlHandler {
 public:
  struct Letter {
    int from;
    Message message;
  };
  struct Loss {
    int process;
    std::string reason;
  };

  /// `on_loss` is called on the line's thread.
  ControlLink(Network& network, int ranks, std::function<void(const Loss&)> on_loss)
      : network_(network), ranks_(ranks), on_loss_(std::move(on_loss)) {}

  /// From any thread. Output may have to wait; after Stopped it is dropped.
  void send_report(Report report);
  void send_order(int process, const Order& order) { network_.send(process, encode(order)); }

  /// Nothing at the deadline, or once `close` has been called.
  std::optional<Letter> receive(Time deadline);
  void close();
  [[nodiscard]] bool closed();

  void on_message(int from, std::string_view bytes) override;
  void on_failure(int process, const std::string& reason) override;

 private:
  static constexpr std::uint64_t most_unwritten = std::uint64_t{256} << 10;

  Network& network_;
  int ranks_;
  std::function<void(const Loss&)> on_loss_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable credited_;
  std::deque<Letter> letters_;
  std::uint64_t unwritten_ = 0;
  bool failed_ = false;
  bool stopped_ = false;
  bool closed_ = false;
};

}  // namespace vmpi::launcher

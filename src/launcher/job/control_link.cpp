#include "launcher/job/control_link.hpp"

namespace vmpi::launcher {

void ControlLink::send_report(Report report) {
  std::unique_lock lock(mutex_);
  if (const auto* output = std::get_if<report::Wrote>(&report)) {
    credited_.wait(lock, [this] { return unwritten_ < most_unwritten || failed_; });
    if (unwritten_ >= most_unwritten) return;
    unwritten_ += output->bytes.size();
  }
  if (stopped_) return;
  stopped_ = std::holds_alternative<report::Stopped>(report);
  network_.send(0, encode(std::move(report)));
}

std::optional<ControlLink::Letter> ControlLink::receive(Time deadline) {
  std::unique_lock lock(mutex_);
  arrived_.wait_until(lock, deadline, [this] { return !letters_.empty() || closed_; });
  if (letters_.empty() || closed_) return {};
  Letter letter = std::move(letters_.front());
  letters_.pop_front();
  return letter;
}

void ControlLink::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  arrived_.notify_one();
}

bool ControlLink::closed() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

void ControlLink::on_message(int from, std::string_view bytes) {
  std::optional<Message> message = decode(bytes, ranks_);
  const Order* order = message ? std::get_if<Order>(&*message) : nullptr;
  if (!message || (order != nullptr ? from : network_.process()) != 0) {
    return on_failure(from, "it sent a malformed control message");
  }
  const std::scoped_lock lock(mutex_);
  if (const auto* credit = std::get_if<order::Credit>(order)) {
    unwritten_ -= std::min(unwritten_, credit->bytes);
    credited_.notify_all();
  } else {
    letters_.push_back({from, *std::move(message)});
    arrived_.notify_one();
  }
}

void ControlLink::on_failure(int process, const std::string& reason) {
  {
    const std::scoped_lock lock(mutex_);
    failed_ = true;
    credited_.notify_all();
  }
  on_loss_({process, reason});
}

}  // namespace vmpi::launcher

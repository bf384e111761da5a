#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "launcher/job/console.hpp"
#include "launcher/job/messages.hpp"
#include "launcher/job/outcome.hpp"
#include "launcher/job/stall_detector.hpp"

namespace vmpi::launcher {

/// The part of process 0 that hears what happens in the whole job, and ends it.
class Coordinator {
 public:
  using Send = std::function<void(int process, const Order&)>;

  /// `console` is null in native mode, where output does not pass through the job.
  Coordinator(int ranks, int process_count, Console* console, Send send);

  /// From any thread, but a Census only from the one that calls `look_for_stall`.
  void hear(int process, const Report& report);
  void look_for_stall(const report::Census& own);
  void lose_process(const std::string& report);
  void order_all(const Order& order) const;

  [[nodiscard]] Outcome& outcome() { return outcome_; }

  /// Waits for the end of the job, and then for the last output of every process.
  /// Returns nothing if `dismiss` was called first.
  std::optional<Verdict> conclude();
  void dismiss();

  /// Whether no process has been lost.
  [[nodiscard]] bool complete();

 private:
  void take(int process, const report::Wrote& output);
  void take(int process, const report::Notice& notice);
  void take(int process, const report::Census& census);
  void take(int process, const report::Stopped& stopped);
  void take(int process, const auto& event);

  int process_count_;
  Console* console_;
  Send send_;
  Outcome outcome_;
  StallDetector stalls_;

  std::mutex mutex_;
  std::condition_variable changed_;
  int stopped_ = 0;
  std::string crash_;
  std::string loss_;  // the report of the first
  bool dismissed_ = false;
};

}  // namespace vmpi::launcher

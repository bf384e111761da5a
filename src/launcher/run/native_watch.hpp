#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "launcher/job/console.hpp"
#include "launcher/job/outcome.hpp"

namespace vmpi::launcher {

/// For native ranks the keeper does what vmpi-host does for images: it merges their output and
/// decides the outcome, since it alone sees a rank crash, or exit before or after its use of MPI.
class NativeWatch {
 public:
  NativeWatch(int ranks, bool tag_output);

  /// A pipe to take the place of a rank's standard output or error. Returns the end to write to.
  int open_stream(int rank, bool error_stream);
  [[nodiscard]] bool streams_are_one() const { return console_.streams_are_one(); }

  /// Starts its threads, one of which calls `on_verdict` when the job is over.
  void start(const std::function<void()>& on_verdict, std::function<void()> on_broken_pipe);

  // From any thread.
  void joined(int rank) { ranks_[rank].initialized = true; }
  void finished(int rank) { ranks_[rank].finalized = true; }
  void ended(int rank, int wait_status);
  [[nodiscard]] Outcome& outcome() { return outcome_; }

  /// Once the verdict is in and the ranks are dead: writes what is left, and ends the process.
  [[noreturn]] void exit();

 private:
  struct Rank {
    std::atomic<bool> initialized{false};
    std::atomic<bool> finalized{false};
    std::atomic<bool> ended{false};
  };
  struct Stream {
    int rank;
    bool error_stream;
    int pipe;  // negative after its end
  };

  void pump();
  bool read_from(Stream& stream);

  std::vector<Rank> ranks_;
  Console console_;
  Outcome outcome_;
  Verdict verdict_;
  std::mutex reading_;
  std::vector<Stream> streams_;
};

}  // namespace vmpi::launcher

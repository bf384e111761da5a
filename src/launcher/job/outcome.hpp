#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "launcher/job/messages.hpp"
#include "support/clock.hpp"

namespace vmpi::launcher {

struct Verdict {
  int status = 0;
  std::string report;     ///< empty if there is nothing to say
  int crashed_rank = -1;  ///< if that is the failure; only its process can describe it
};

/// Decides when the job is over, with what status, and what the user is told. The first failure
/// settles the last two; what follows from it is not reported. Any thread may tell it of events.
class Outcome {
 public:
  /// How long other ranks run on after a failure, so that rank 0 gets to print what went wrong.
  static constexpr std::chrono::milliseconds failure_grace{500};
  static constexpr Duration no_grace{0};

  explicit Outcome(int ranks) : ended_(ranks), live_(ranks) {}

  void note(const report::Exited& exit);
  void note(const report::Aborted& abort);
  void note(const report::Crashed& crash);
  void note(const report::Interrupted& interruption);
  void note(const report::Waiting& waiting);

  /// No rank can ever run again.
  void stalled(std::vector<Wait> waits);

  /// An end that is no rank's doing, or that was decided elsewhere.
  void end_with(Verdict verdict, Duration grace);

  /// Waits until the job is over. Once a rank has left without MPI_Finalize, `call_roll` is to find
  /// out now and then whether another is Waiting, since ranks that poll never stall.
  Verdict await(const std::function<void(const order::RollCall&)>& call_roll);

 private:
  void note_end(int rank);
  void fail(Verdict verdict, Duration grace);
  [[nodiscard]] std::string describe_desertion() const;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> ended_;
  int live_;
  std::optional<Verdict> failure_;
  Time deadline_ = Time::max();
  bool interrupted_ = false;
  std::optional<report::Exited> deserter_;  // the first to exit with 0 but not after MPI_Finalize
  Time next_roll_call_ = Time::max();
  std::vector<int> unfinalized_;
};

}  // namespace vmpi::launcher

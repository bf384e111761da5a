#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/engine.hpp"
#include "image/images.hpp"
#include "launcher/host/console.hpp"
#include "support/clock.hpp"

namespace vmpi::launcher {

struct Verdict {
  int status = 0;
  std::string report;  ///< empty if there is nothing to say
};

/// Decides when the job is over, with what status, and what the user is told. The first failure
/// settles the last two; what follows from it is not reported. Any thread may tell it of events.
class Outcome final : public image::Observer {
 public:
  Outcome(int ranks, Console& console) : console_(console), ended_(ranks), live_(ranks) {}

  /// Call this before any rank starts.
  void watch(api::Engine& engine, Scheduler& scheduler);

  void wrote(int rank, image::Stream stream, std::string_view bytes) override;
  void exited(int rank, int exit_status) override;
  void crashed(int rank, const image::Crash& crash) override;
  void notice(int rank, std::string_view text) override;

  /// A signal from outside is ending the job.
  void interrupted(int signal);

  /// Waits until the job is over.
  Verdict await();

 private:
  /// A rank that exited with status 0, but before MPI_Init or without MPI_Finalize.
  struct Deserter {
    int rank;
    api::Phase phase;
  };
  struct RankCrash {
    int rank;
    image::Crash crash;
  };

  void aborted(int rank, int code, const std::string& reason);
  void stalled();
  void note_end(int rank);
  void fail(Verdict verdict, Duration grace);
  [[nodiscard]] std::string describe_desertion() const;
  [[nodiscard]] bool anyone_waiting() const;

  const api::Engine* engine_ = nullptr;
  Console& console_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> ended_;
  int live_;
  std::optional<Verdict> failure_;
  std::optional<RankCrash> crash_;  // if that is the failure
  Time deadline_ = Time::max();
  bool interrupted_ = false;
  std::optional<Deserter> deserter_;  // the first
  Time next_roll_call_ = Time::max();
  std::vector<int> unfinalized_;
};

}  // namespace vmpi::launcher

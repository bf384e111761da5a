#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "api/engine.hpp"
#include "bootstrap/process_manager.hpp"
#include "launcher/job/control_link.hpp"
#include "launcher/job/coordinator.hpp"

namespace vmpi::launcher {

/// One process's part in its job. It reports what its ranks do to the coordinator, obeys that, and
/// ends the process when the job is over, with the job's status.
class Member {
 public:
  struct Setting {
    Scheduler& scheduler;
    api::Engine& engine;
    Console* console = nullptr;  ///< in process 0, unless in native mode

    // For a job of several processes.
    bootstrap::ProcessManager* manager = nullptr;
    Network* network = nullptr;
    std::vector<std::string> hosts{};

    /// Sends a signal to each of this process's ranks.
    std::function<void(int signal)> signal_ranks{};
    /// Passes on the ranks' last output. Describes the crash of `crashed_rank` if that was here.
    std::function<std::string(int crashed_rank)> stop{};
  };

  /// Call this before any rank runs. Its threads block every signal.
  explicit Member(Setting setting);

  /// Only after Network::close has succeeded.
  ~Member();

  /// From any thread, inside an EngineScope. Output may have to wait for its reader.
  void tell(Report report);
  void exited(int rank, int status);

  [[nodiscard]] int first_rank() const { return ranks_.front(); }

 private:
  void read_letters();
  void obey(const Order& order);
  void coordinate();
  void note_loss(const ControlLink::Loss& loss);
  [[nodiscard]] report::Census take_census(bool with_waits) const;
  [[nodiscard]] std::vector<Wait> waits() const;
  [[nodiscard]] std::string name(int process) const;
  [[noreturn]] void leave(const order::Leave& order);

  const Setting setting_;
  std::vector<int> ranks_;
  std::vector<std::atomic<bool>> ended_;  // by rank
  std::optional<ControlLink> link_;
  std::optional<Coordinator> coordinator_;
  std::atomic<bool> lost_any_{false};
  std::atomic<std::optional<int>> parting_status_;  // while it waits for the others to leave too
  std::vector<std::jthread> threads_;
};

}  // namespace vmpi::launcher

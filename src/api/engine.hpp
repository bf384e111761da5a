#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/gate.h"
#include "communicators/barrier_method.hpp"

namespace vmpi {

class RecordReader;
class Scheduler;

namespace api {

class RankState;
struct Shared;

enum class Phase { before_init, running, finalized };

/// What a rank's threads are: fibers, or in native mode the kernel's. Then the process has one
/// rank, and the thread that is in MPI acts as its worker.
enum class Threads { fibers, kernel };

/// MPI for the ranks of one process. It knows nothing of images.
class Engine {
 public:
  /// Makes MPI state for each of the scheduler's ranks. Call this before Scheduler::run.
  explicit Engine(Scheduler& scheduler, Threads threads = Threads::fibers);
  ~Engine();

  [[nodiscard]] vmpi_gate gate(int rank) const;

  /// The same in every process, before any rank's MPI_Init returns.
  void set_barrier_method(BarrierMethod method);

  /// For the ports, in a job of several processes.
  [[nodiscard]] RecordReader& reader() const;

  /// Says that the job's processes do not all have one clock. Call this before MPI_Init returns.
  void note_several_hosts();

  /// For native mode, from any thread: moves messages on, unless a thread is in MPI and does so.
  /// Returns whether it had its turn.
  [[nodiscard]] bool progress() const;

  /// Any thread may ask these two.
  [[nodiscard]] Phase phase(int rank) const;
  /// Whether the rank is waiting in an MPI call, or has polled in vain since the last time of
  /// asking.
  [[nodiscard]] bool waiting(int rank) const;

  /// What the rank waits for, such as "MPI_Recv from rank 1 with tag 7 on MPI_COMM_WORLD"; empty
  /// if it is not in MPI. Only while no worker runs, as in Scheduler::on_idle.
  [[nodiscard]] std::string describe_wait(int rank) const;

  /// Called for MPI_Abort and fatal errors, on the rank's fiber and inside an EngineScope, with the
  /// exit status and a line that names the rank and the cause. If it returns, the fiber parks for
  /// good.
  std::function<void(int rank, int status, const std::string& reason)> on_abort;

  /// If set, called inside an EngineScope as a rank's MPI_Init starts, and as its MPI_Finalize
  /// ends.
  std::function<void()> on_init;
  std::function<void()> on_finalize;

 private:
  std::unique_ptr<Shared> shared_;
  std::vector<std::unique_ptr<RankState>> ranks_;
};

}  // namespace api
}  // namespace vmpi

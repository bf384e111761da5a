#pragma once

#include <mutex>

#include "bootstrap/pmi_wire.hpp"
#include "bootstrap/process_manager.hpp"

namespace vmpi::bootstrap {

/// Speaks PMI-1 on an inherited socket, to Hydra, `srun --mpi=pmi2` or vmpirun.
class PmiClient final : public ProcessManager {
 public:
  /// The socket stays the caller's.
  PmiClient(int socket, int process, int process_count, bool vmpirun);

  [[nodiscard]] int process() const override { return process_; }
  [[nodiscard]] int process_count() const override { return process_count_; }
  std::vector<std::string> allgather(const std::string& mine) override;
  void barrier() override;
  void finish() override;
  void abort(int status) override;
  [[nodiscard]] bool is_vmpirun() const override { return vmpirun_; }
  bool hand_in(int status, std::string_view report) override;

 private:
  /// Sends a request, and returns its reply, which must be the command `expected` and a success.
  PmiLine ask(const std::string& request, std::string_view expected);
  PmiLine read_line();
  [[nodiscard]] std::string key(int process, int piece) const;
  std::string fetch(int process);

  int socket_;
  int process_;
  int process_count_;
  bool vmpirun_;
  std::mutex asking_;
  PmiReader reader_;
  std::string store_;  // the name of the job's key-value store
  std::size_t piece_length_ = 0;
  int round_ = 0;
};

}  // namespace vmpi::bootstrap

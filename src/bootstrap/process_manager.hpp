#pragma once

#include <string_view>

#include "transport/bootstrap.hpp"

namespace vmpi::bootstrap {

/// A connection to whatever started this process as one of a job: srun, mpiexec or vmpirun.
/// A function that returns has succeeded; the others throw a std::runtime_error of one line.
class ProcessManager : public Bootstrap {
 public:
  /// Blocks until every process has called it.
  virtual void barrier() = 0;

  /// Says that this process will end in good order. Nothing may follow.
  virtual void finish() = 0;

  /// Asks for every process to be killed. From any thread; never throws, and may return.
  virtual void abort(int status) = 0;

  /// Whether this is vmpirun, which sees at once that a process has died.
  [[nodiscard]] virtual bool is_vmpirun() const { return false; }

  /// Gives vmpirun the job's exit status and a report for the user. Returns false if nobody took
  /// them.
  virtual bool hand_in(int /*status*/, std::string_view /*report*/) { return false; }
};

}  // namespace vmpi::bootstrap

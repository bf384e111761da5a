// How processes that a launcher has started become one job.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "bootstrap/process_manager.hpp"
#include "transport/options.hpp"

namespace vmpi::launcher {

/// What must be the same in every process: its name for messages, and this process's value.
using Terms = std::vector<std::pair<std::string, std::string>>;

/// A short text that stands for some bytes, or for a file's. It guards against mistakes only.
std::string digest(std::string_view bytes);
std::string digest_of_file(const std::string& path);

/// The processes of a job.
struct Roster {
  std::vector<std::string> hosts;  ///< for each process

  /// This process is the `core_share`th of `core_sharers` that were given the same CPU set.
  int core_share = 0;
  int core_sharers = 1;

  NetworkOptions network{};
};

/// Together with every other process: checks that all run this build of vmpi on the same `terms`,
/// and settles how to set up the network. Throws the same std::runtime_error in all if they do not.
Roster meet(bootstrap::ProcessManager& manager, const std::string& provider,
            const std::string& network_interface, const std::function<Terms()>& terms);

/// Runs `step`, together with every other process, and returns what it gave in each. If it throws
/// in any, it throws in all.
std::vector<std::string> take_step(bootstrap::ProcessManager& manager,
                                   const std::function<std::string()>& step);

/// Throws unless all of `values`, one from each process, are equal.
void require_same(const std::string& what, const std::vector<std::string>& values);

/// Tells the user how the job ended, if there is something to tell. `manager` may be null.
void announce(bootstrap::ProcessManager* manager, int status, const std::string& report);

/// Prepares for all processes to exit, since the first to do so may get the others killed.
void leave_together(bootstrap::ProcessManager& manager, const std::function<void()>& all_here);

/// For when a step above has thrown in every process: has one of them give the reason, and returns
/// the exit status.
int refuse_together(bootstrap::ProcessManager& manager, const std::exception& reason);

}  // namespace vmpi::launcher

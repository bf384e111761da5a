// What a launcher leaves in the environment of a process that it starts as one of a job.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "bootstrap/process_manager.hpp"

namespace vmpi::bootstrap {

struct Invitation {
  /// `vmpirun` is PMI-1 under a variable of its own, so that no other MPI takes it up.
  enum class Protocol { vmpirun, pmi, pmix };

  Protocol protocol;
  std::optional<int> socket{};
  std::optional<int> process{};
  std::optional<int> process_count{};  ///< PMIx need not tell before a process connects

  [[nodiscard]] bool names_place() const { return process >= 0 && process < process_count; }
};

std::optional<Invitation> find_invitation();

/// For when there is no invitation. Throws std::runtime_error if this process is nevertheless one
/// of several that a launcher started, since each would become a job of its own.
void refuse_silent_launcher();

/// The entry for the environment of a process that vmpirun starts.
std::string invitation_from_vmpirun(int socket, int process, int process_count);

/// Connects, and then withdraws the invitation. Throws std::runtime_error.
std::unique_ptr<ProcessManager> accept(const Invitation& invitation);

/// Sees to it that no program started from this process finds the invitation, or its socket.
void withdraw(const Invitation& invitation);

}  // namespace vmpi::bootstrap

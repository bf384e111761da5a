#include "bootstrap/invitation.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "bootstrap/pmi_client.hpp"
#include "bootstrap/pmix_client.hpp"

namespace vmpi::bootstrap {
namespace {

using Protocol = Invitation::Protocol;

constexpr const char* own_variable = "VMPI_INVITATION";

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

std::optional<int> number_in(const char* name) {
  return is_set(name) ? to_number(std::getenv(name)) : std::nullopt;
}

bool is_socket(std::optional<int> descriptor) {
  struct stat status {};
  return descriptor && fstat(*descriptor, &status) == 0 && S_ISSOCK(status.st_mode);
}

/// `srun --pty bash` runs the shell in the first task only, and what is typed there stands alone.
bool in_interactive_shell() { return is_set("SLURM_PTY_PORT"); }

}  // namespace

std::optional<Invitation> find_invitation() {
  // A launcher that was itself started by another leaves that one's variables in place. Hydra and
  // vmpirun pass descriptors on but mpirun does not, so a live socket marks the innermost.
  const Invitation pmi{Protocol::pmi, number_in("PMI_FD"), number_in("PMI_RANK"),
                       number_in("PMI_SIZE")};
  const bool from_srun = !is_set("HYDI_CONTROL_FD") && !is_set("OMPI_COMM_WORLD_SIZE");
  const bool foreign = !(from_srun && in_interactive_shell());
  if (foreign && is_socket(pmi.socket)) return pmi;
  if (foreign && is_set("PMIX_NAMESPACE")) {
    return Invitation{Protocol::pmix, std::nullopt, number_in("PMIX_RANK"),
                      number_in(from_srun ? "SLURM_STEP_NUM_TASKS" : "OMPI_COMM_WORLD_SIZE")};
  }
  if (is_set(own_variable)) {
    const PmiLine words(std::getenv(own_variable));
    return Invitation{Protocol::vmpirun, words.number("socket"), words.number("process"),
                      words.number("of")};
  }
  if (foreign && is_set("PMI_FD")) return pmi;
  return {};
}

void refuse_silent_launcher() {
  if (is_set("VMPI_RANK")) return;  // started by a rank, which was the launcher's task
  const auto refuse = [](const char* name, const char* advice) {
    throw std::runtime_error(fmt::format(
        "the launcher started this as one of several tasks ({}={}), but offers neither PMI_FD nor "
        "PMIx to join them{}",
        name, std::getenv(name), advice));
  };
  for (const char* size : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
    if (number_in(size) > 1 && !in_interactive_shell()) refuse(size, "");
  }
  for (const char* sign : {"PMI_PORT", "ALPS_APP_PE", "PALS_RANKID"}) {
    if (is_set(sign)) refuse(sign, "");
  }
  if (number_in("SLURM_STEP_NUM_TASKS") > 1 && !in_interactive_shell()) {
    refuse("SLURM_STEP_NUM_TASKS", "; use srun --mpi=pmi2 or srun --mpi=pmix");
  }
}

std::string invitation_from_vmpirun(int socket, int process, int process_count) {
  return fmt::format("{}=socket={} process={} of={}", own_variable, socket, process, process_count);
}

std::unique_ptr<ProcessManager> accept(const Invitation& invitation) {
  std::unique_ptr<ProcessManager> manager;
  if (invitation.protocol == Protocol::pmix) {
    manager = connect_pmix();
    if (invitation.process_count.value_or(manager->process_count()) != manager->process_count()) {
      throw std::runtime_error(fmt::format(
          "PMIx says that the job has {} processes, but the launcher's variables say {}",
          manager->process_count(), *invitation.process_count));
    }
  } else if (!is_socket(invitation.socket)) {
    throw std::runtime_error(
        "cannot talk to the launcher: its PMI socket is not open; a wrapper may have closed it");
  } else if (!invitation.names_place()) {
    throw std::runtime_error("cannot talk to the launcher: PMI_RANK or PMI_SIZE is missing or bad");
  } else {
    manager = std::make_unique<PmiClient>(*invitation.socket, *invitation.process,
                                          *invitation.process_count,
                                          invitation.protocol == Protocol::vmpirun);
  }
  withdraw(invitation);
  return manager;
}

void withdraw(const Invitation& invitation) {
  if (is_socket(invitation.socket)) fcntl(*invitation.socket, F_SETFD, FD_CLOEXEC);
  std::vector<std::string> names{own_variable, "PMI_FD", "PMIX_NAMESPACE"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("PMIX_SERVER_URI")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace vmpi::bootstrap

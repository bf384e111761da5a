#pragma once

#include <sys/resource.h>

#include <csignal>
#include <map>
#include <optional>

#include "image/outside/reactor.hpp"

namespace vmpi::image {

struct Process;

/// The real processes that a rank has started and not yet reaped. To the kernel they are children
/// of the job, so a rank only ever waits for them one by one. All of it needs the process's mutex.
class Children {
 public:
  /// Which children a wait is for, as waitid takes it.
  struct Selection {
    int type = 0;
    int id = 0;
  };

  struct Change {
    siginfo_t info;
    rusage usage;
  };

  explicit Children(Process& process) : process_(process) {}

  void adopt(int pid);

  /// waitid with WNOHANG. Throws ECHILD if no child is selected.
  std::optional<Change> poll(Selection selection, int options);

  [[nodiscard]] bool any_running() const;
  void signal_all(int signal) const;

  /// What the reaped ones used.
  rusage usage{};

  /// If not zero, the child that runs in the rank's stead, after an exec that no slot could hold.
  int successor = 0;

 private:
  struct Child {
    HostFd handle;
    Reactor::Watch watch;
    bool ended = false;
  };

  void note_end(int pid);
  void announce_end(siginfo_t info);

  Process& process_;
  std::map<int, Child> children_;
};

}  // namespace vmpi::image

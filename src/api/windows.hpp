// Windows as programs see them.
#pragma once

#include <mpi.h>

#include <optional>
#include <string>
#include <vector>

#include "api/call.hpp"
#include "api/requests.hpp"
#include "onesided/window.hpp"

namespace vmpi::api {

/// What a window's handle names.
struct WindowEntry {
  WindowEntry(onesided::Agent& agent, Ref<Communicator> own, onesided::Regions& regions, int kind)
      : window(agent, std::move(own), regions), flavor(kind) {}

  /// The program keeps the addresses of these, so they are in the rank's own memory.
  struct Predefined {
    MPI_Aint size;
    int disp_unit;
    int flavor;
    int model;
  };

  onesided::Window window;
  int flavor;
  std::string name;
  Info hints;
  void* allocation = nullptr;  ///< the window's memory, if this rank is the one to free it
  Predefined* predefined = nullptr;

  // For the collective call in progress.
  Request* collective = nullptr;
  std::vector<onesided::Shape> shapes;
  bool shapes_known = false;
};

inline WindowEntry& window_entry(const Call& call, MPI_Win handle) {
  const auto* found = call.self().windows.find(handle);
  if (found == nullptr) [[unlikely]]
    refuse_handle(MPI_ERR_WIN, "window", handle, MPI_WIN_NULL, "MPI_WIN_NULL");
  return **found;
}

inline void check_target(const onesided::Window& window, int rank) {
  const int size = window.communicator().size();
  if (rank < 0 || rank >= size) [[unlikely]]
    fail(MPI_ERR_RANK, "the target {} is not a rank of this window, whose size is {}", rank, size);
}

/// Starts a barrier among the window's members.
Request& start_barrier(const Call& call, const onesided::Window& window);

/// Like `try_finish`, for the entry's collective, which is a new barrier unless it has one.
bool meet(const Call& call, WindowEntry& entry, Fiber* waiter);

/// Runs `attempt`, a step of a wait, and has its errors go to the handler of `culprit`.
template <typename Attempt>
bool blaming(const Call& call, Communicator& culprit, Attempt attempt) {
  call.self().blamed = Ref(&culprit);
  const bool done = attempt();
  call.self().blamed = {};
  return done;
}

/// A predefined attribute's value, as MPI_Win_get_attr gives it; nothing for another key.
std::optional<void*> predefined_attribute(const Call& call, MPI_Win win, int keyval);

/// Fails if an epoch is open on any of the rank's windows.
void check_epochs_closed(const Call& call);

/// The rest of a line of the deadlock report.
std::string describe(WindowEntry& entry, const Synchronization& wait);

}  // namespace vmpi::api

// What a call can wait for. A handler that must wait leaves one of these records in the stub's
// frame and returns VMPI_PARK. They hold only handles and the program's own pointers, so a parked
// rank has nothing of the engine on its stack that could not be thrown away.
#pragma once

#include <mpi.h>

#include <new>
#include <type_traits>
#include <variant>

#include "api/call.hpp"

namespace vmpi::api {

/// A blocking call's own request.
struct Completion {
  MPI_Request request;
  MPI_Status* status;
};

/// The three families of calls that complete requests. With `keep`, requests stay as they are.
struct All {
  int count;
  bool keep;
  bool single;  ///< MPI_Wait or MPI_Test, which return a request's error as their own
  MPI_Request* requests;
  MPI_Status* statuses;
};

struct Any {
  int count;
  bool keep;
  MPI_Request* requests;
  int* index;
  MPI_Status* status;
};

struct Some {
  int count;
  bool keep;
  MPI_Request* requests;
  int* completed;
  int* indices;
  MPI_Status* statuses;
};

/// A matched probe if there is a `message` to set.
struct Probe {
  MPI_Comm comm;
  int source;
  int tag;
  MPI_Message* message;
  MPI_Status* status;
};

/// MPI_Comm_split, while colours and keys are being gathered.
struct Split {
  MPI_Request request;
  MPI_Comm* result;
};

/// MPI_Dist_graph_create, while edges are on their way.
struct Distribute {
  MPI_Request request;
  MPI_Comm* result;
  bool weighted;
};

/// The rank's Huddle.
struct Huddled {
  MPI_Comm comm;
};

/// The named barrier that the rank has notified, which it expects to have this name.
struct Notified {
  MPI_Comm comm;
  BarrierName name;
};

struct WindowMaking {
  MPI_Win win;
  MPI_Comm parent;
  void** baseptr;  ///< may be null
  MPI_Win* result;
};

struct WindowFreeing {
  MPI_Win* win;
};

/// A call that opens, flushes or closes an epoch, or an access that waits for `room` to queue in.
struct Synchronization {
  enum class Step { fence, start, complete, wait, lock, unlock, flush, flush_local, room };

  Step step;
  int target;  ///< or Epochs::everyone
  MPI_Win win;
};

/// VMPI_Private_broadcast.
struct Broadcasting {
  MPI_Request request;
};

struct Detach {};

struct Finalize {
  MPI_Request request;
};

/// A poll has failed, and others get a turn.
struct Yield {};

struct Abort {
  int status;
  bool requested;  ///< by MPI_Abort, and not by an error
};

struct Wait {
  Function function;
  std::variant<Completion, All, Any, Some, Probe, Split, Distribute, Huddled, Notified,
               WindowMaking, WindowFreeing, Synchronization, Broadcasting, Detach, Finalize, Yield,
               Abort>
      what;
};

static_assert(sizeof(Wait) <= sizeof(vmpi_call::words) && std::is_trivially_copyable_v<Wait>);

template <typename What>
int wait_for(const Call& call, const What& what) {
  new (call.raw().words) Wait{call.function(), what};
  return VMPI_PARK;
}

inline const Wait& wait_of(const vmpi_call& raw) {
  return *std::launder(reinterpret_cast<const Wait*>(raw.words));
}

// Each finishes the call and returns true if it can. Otherwise it arranges for `waiter`, if there
// is one, to be woken when there is a point in trying again.
bool try_finish(Call& call, const Completion& wait, Fiber* waiter);
bool try_finish(Call& call, const All& wait, Fiber* waiter);
bool try_finish(Call& call, const Any& wait, Fiber* waiter);
bool try_finish(Call& call, const Some& wait, Fiber* waiter);
bool try_finish(Call& call, const Probe& wait, Fiber* waiter);
bool try_finish(Call& call, const Split& wait, Fiber* waiter);
bool try_finish(Call& call, const Distribute& wait, Fiber* waiter);
bool try_finish(Call& call, const Notified& wait, Fiber* waiter);
bool try_finish(Call& call, const WindowMaking& wait, Fiber* waiter);
bool try_finish(Call& call, const WindowFreeing& wait, Fiber* waiter);
bool try_finish(Call& call, const Synchronization& wait, Fiber* waiter);
bool try_finish(Call& call, const Broadcasting& wait, Fiber* waiter);
bool try_finish(Call& call, const Detach& wait, Fiber* waiter);
bool try_finish(Call& call, const Finalize& wait, Fiber* waiter);

[[noreturn, gnu::cold]] void refuse_mismatch(const Call& call, Communicator& communicator,
                                             int code);

inline bool try_finish(Call& call, const Huddled& wait, Fiber* /*waiter*/) {
  Huddle& huddle = call.self().huddle;
  if (!huddle.over()) return false;
  if (!huddle.leave())
    refuse_mismatch(call, *call.find_communicator_or_window(wait.comm), MPI_ERR_NOT_SAME);
  return true;
}

/// The nonblocking form of a wait, which lets others run if it fails.
template <typename What>
int poll_for(Call& call, const What& what, int& flag) {
  call.here().poll();
  flag = 1;  // and so it stays if a request has completed with an error
  if (try_finish(call, what, nullptr)) return MPI_SUCCESS;
  flag = 0;
  return wait_for(call, Yield{});
}

}  // namespace vmpi::api

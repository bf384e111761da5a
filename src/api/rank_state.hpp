#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "api/attributes.hpp"
#include "api/engine.hpp"
#include "api/error_codes.hpp"
#include "api/handles.hpp"
#include "api/info.hpp"
#include "api/turnstile.hpp"
#include "collectives/huddle.hpp"
#include "collectives/reducer.hpp"
#include "collectives/schedule.hpp"
#include "communicators/communicator.hpp"
#include "matching/endpoint.hpp"
#include "matching/remote.hpp"
#include "onesided/agent.hpp"

namespace vmpi::api {

/// What the ranks of a process share.
struct Shared {
  Engine& engine;
  Scheduler& scheduler;
  Teams teams;
  onesided::Router router{scheduler};
  Remote remote{scheduler, router};
  bool one_host = true;
  std::unique_ptr<Turnstile> turnstile{};  ///< only in native mode

  /// Any other kernel thread may yet call MPI, so waiting ones are no proof of deadlock.
  std::unique_ptr<ExpectedEvent> other_threads{};
};

struct WindowEntry;

/// What a derived datatype's handle names.
struct TypeEntry {
  Ref<const Datatype> type;
  bool committed = false;
};

/// A message that a matched probe has taken.
struct ClaimedMessage {
  Ref<Communicator> communicator;
  Message* message = nullptr;

  explicit operator bool() const { return message != nullptr; }
};

/// The space given to MPI_Buffer_attach. It only sets the limit: the copies are the engine's.
struct SendBuffer {
  void* address = nullptr;
  std::int64_t size = 0;
  std::int64_t used = 0;
};

/// All of one rank's MPI state.
class RankState {
 public:
  RankState(Shared& process, Rank& owner);
  ~RankState();

  // First, because what follows refers to them until it is destroyed.
  SendBuffer send_buffer;
  Endpoint endpoint;

  Rank& rank;
  std::atomic<Phase> phase{Phase::before_init};
  std::atomic<bool> ordinary{false};  ///< running, and without a turnstile
  std::atomic<bool> polled{false};

  Callbacks callbacks;
  Ref<Communicator> world;
  Huddle huddle;
  Ref<Communicator> self;
  Handles<MPI_Comm, HandleKind::communicator, Ref<Communicator>> communicators;
  Handles<MPI_Datatype, HandleKind::datatype, std::unique_ptr<TypeEntry>> datatypes;
  Handles<MPI_Op, HandleKind::op, std::unique_ptr<UserOperator>> operators;
  Handles<MPI_Group, HandleKind::group, SharedGroup> groups;
  Handles<MPI_Message, HandleKind::message, ClaimedMessage> messages;
  Handles<MPI_Errhandler, HandleKind::error_handler, Ref<ErrorHandler>> error_handlers;
  Handles<MPI_Info, HandleKind::info, std::unique_ptr<Info>> infos;
  onesided::Agent agent;
  Handles<MPI_Win, HandleKind::window, std::unique_ptr<WindowEntry>> windows;
  vmpi_services services{};
  Info environment;  ///< MPI_INFO_ENV, once the program has asked for it
  AttributeCache attribute_cache;
  ErrorCodes error_codes;
  /// By handle, because a rank may rename a predefined datatype too.
  std::map<MPI_Datatype, std::string> type_names;
  /// What MPI_Type_create_f90_* has given out.
  std::vector<MPI_Datatype> fortran_kinds;

  Shared& shared;
  int notified_barriers = 0;  ///< named barriers that the rank has yet to wait for
  int thread_level = MPI_THREAD_SINGLE;
  const void* main_thread = nullptr;

  /// The latest error, for MPI_Error_string to give in full.
  int last_error = MPI_SUCCESS;
  std::string last_error_message;

  /// Where the error that is being raised goes, if not where the call's arguments say.
  Ref<Communicator> blamed;
};

}  // namespace vmpi::api

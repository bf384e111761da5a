// Starting and ending MPI, and its clock.
#include <memory>

#include "api/requests.hpp"
#include "api/windows.hpp"
#include "collectives/collective.hpp"
#include "support/clock.hpp"

namespace vmpi::api {

int init_thread(Call& call, int* /*argc*/, char*** /*argv*/, int required_level, int* provided) {
  RankState& self = call.self();
  if (self.phase.load() != Phase::before_init)
    fail(MPI_ERR_OTHER, "MPI has already been initialized");
  if (required_level != MPI_THREAD_SINGLE && required_level != MPI_THREAD_FUNNELED &&
      required_level != MPI_THREAD_SERIALIZED && required_level != MPI_THREAD_MULTIPLE) {
    fail(MPI_ERR_ARG, "{} is not a level of thread support", required_level);
  }
  if (self.shared.engine.on_init) self.shared.engine.on_init();
  self.thread_level = required_level;
  self.callbacks.shared = required_level == MPI_THREAD_MULTIPLE;
  if (self.shared.turnstile && required_level == MPI_THREAD_MULTIPLE) {
    self.shared.other_threads = std::make_unique<ExpectedEvent>(self.shared.scheduler);
  }
  if (provided != nullptr) *provided = self.thread_level;
  self.main_thread = call.calling_thread();
  const vmpi_services& services = *reinterpret_cast<const vmpi_services*>(call.raw().words[0]);
  self.services = services;
  self.agent.globals().open(
      call.here(), {services.rendezvous, services.program_headers, services.program_header_count});
  self.phase.store(Phase::running);
  self.ordinary.store(!self.shared.turnstile);
  return MPI_SUCCESS;
}

int init(Call& call, int* argc, char*** argv) {
  return init_thread(call, argc, argv, MPI_THREAD_SINGLE, nullptr);
}

int finalize(Call& call) {
  RankState& self = call.self();
  delete_attributes(call, MPI_COMM_SELF);
  check_epochs_closed(call);
  if (self.notified_barriers != 0)
    fail(MPI_ERR_OTHER, "this rank has notified a barrier, and has not waited for it");
  // In a context of its own, so that it never completes a barrier that another rank is left in.
  const auto team = self.shared.teams.join(ContextId{2}, [&] { return self.world->group(); });
  const Ref everyone = Communicator::make(call.here(), self.endpoint, team);
  Request& request = Collective::make(call.here(), *everyone, self.callbacks, {}, false);
  start_request(call, request);
  return wait_for(call, Finalize{handle_of(request)});
}

bool try_finish(Call& call, const Finalize& wait, Fiber* waiter) {
  if (!try_finish(call, Completion{wait.request, MPI_STATUS_IGNORE}, waiter)) return false;
  call.self().ordinary.store(false);
  call.self().phase.store(Phase::finalized);
  if (const auto& on_finalize = call.self().shared.engine.on_finalize) {
    const EngineScope scope;
    on_finalize();
  }
  return true;
}

int abort(Call& call, MPI_Comm /*comm*/, int errorcode) {
  wait_for(call, Abort{errorcode, /*requested=*/true});
  return VMPI_ABORT;
}

int initialized(Call& call, int* flag) {
  required(flag, "flag") = call.self().phase.load() != Phase::before_init ? 1 : 0;
  return MPI_SUCCESS;
}

int finalized(Call& call, int* flag) {
  required(flag, "flag") = call.self().phase.load() == Phase::finalized ? 1 : 0;
  return MPI_SUCCESS;
}

int query_thread(Call& call, int* provided) {
  required(provided, "provided") = call.self().thread_level;
  return MPI_SUCCESS;
}

int is_thread_main(Call& call, int* flag) {
  required(flag, "flag") = call.calling_thread() == call.self().main_thread ? 1 : 0;
  return MPI_SUCCESS;
}

double wtime() { return std::chrono::duration<double>(Clock::now().time_since_epoch()).count(); }

double wtick() { return std::chrono::duration<double>(Duration(1)).count(); }

}  // namespace vmpi::api

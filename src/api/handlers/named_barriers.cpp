// Named split-phase barriers: nonblocking barriers whose request the communicator keeps.
#include <vmpi.h>

#include "api/requests.hpp"
#include "collectives/barriers.hpp"

namespace vmpi::api {
namespace {

BarrierName name_of(int id, int flags) {
  if ((flags & ~(VMPI_BARRIER_ANONYMOUS | VMPI_BARRIER_MISMATCH)) != 0)
    fail(MPI_ERR_ARG, "{} is not a combination of VMPI_BARRIER_ flags", flags);
  if ((flags & VMPI_BARRIER_MISMATCH) != 0) return BarrierName::forced_mismatch();
  return flags == VMPI_BARRIER_ANONYMOUS ? BarrierName{} : BarrierName::of(id);
}

void require_match(BarrierName notified, BarrierName awaited) {
  const BarrierName all = merge(notified, awaited);
  if (!all.mismatched()) return;
  if (all == BarrierName::forced_mismatch())
    fail(MPI_ERR_NOT_SAME, "barrier mismatch: a rank gave VMPI_BARRIER_MISMATCH");
  if (notified.mismatched()) {
    fail(MPI_ERR_NOT_SAME, "barrier mismatch: one rank notified with id {} and another with id {}",
         notified.lowest, notified.highest);
  }
  fail(MPI_ERR_NOT_SAME, "barrier mismatch: it was notified with id {} and waited for with id {}",
       notified.lowest, awaited.lowest);
}

}  // namespace

int barrier_notify(Call& call, int id, int flags, MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  NamedBarrier& barrier = communicator.named_barrier;
  if (barrier.request != nullptr)
    fail(MPI_ERR_OTHER, "this rank has already notified a barrier, and has not waited for it");
  barrier.name = name_of(id, flags);
  barrier.request = &Collective::make(call.here(), communicator, call.self().callbacks,
                                      named_barrier(barrier.name), /*persistent=*/false);
  ++call.self().notified_barriers;
  start_request(call, *barrier.request);
  return MPI_SUCCESS;
}

bool try_finish(Call& call, const Notified& wait, Fiber* waiter) {
  Communicator& communicator = call.communicator(wait.comm);
  NamedBarrier& barrier = communicator.named_barrier;
  if (barrier.request != nullptr && !await(*barrier.request, waiter)) return false;

  call.self().blamed = Ref(&communicator);
  if (barrier.request == nullptr) fail(MPI_ERR_OTHER, "this rank has not notified a barrier");
  --call.self().notified_barriers;
  barrier.result = BarrierName::forced_mismatch();  // if another rank called something else
  conclude(call, *std::exchange(barrier.request, nullptr), MPI_STATUS_IGNORE);
  barrier.result = barrier.name;
  require_match(barrier.name, wait.name);
  call.self().blamed = {};
  return true;
}

int barrier_wait(Call& call, int id, int flags, MPI_Comm comm) {
  const Notified wait{comm, name_of(id, flags)};
  return try_finish(call, wait, nullptr) ? MPI_SUCCESS : wait_for(call, wait);
}

int barrier_try(Call& call, int id, int flags, MPI_Comm comm, int* done) {
  return poll_for(call, Notified{comm, name_of(id, flags)}, required(done, "done"));
}

int barrier_result(Call& call, MPI_Comm comm, int* id, int* flags) {
  const NamedBarrier& barrier = call.communicator(comm).named_barrier;
  if (barrier.request != nullptr)
    fail(MPI_ERR_OTHER, "this rank has notified a barrier, and has not yet waited for it");
  required(id, "id");
  required(flags, "flags") = barrier.result.anonymous()    ? VMPI_BARRIER_ANONYMOUS
                             : barrier.result.mismatched() ? VMPI_BARRIER_MISMATCH
                                                           : 0;
  if (*flags == 0) *id = barrier.result.lowest;
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

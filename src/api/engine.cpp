#include "api/engine.hpp"

#include "api/describe.hpp"
#include "api/handlers.hpp"
#include "api/rank_state.hpp"
#include "api/windows.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::api {
namespace {

Ref<Communicator> predefined(RankState& self, ContextId context, const Group& group,
                             MPI_Comm handle, const char* name) {
  auto team = self.shared.teams.join(context, [&] { return std::make_shared<const Group>(group); });
  Ref communicator = Communicator::make(self.rank.worker(), self.endpoint, std::move(team));
  communicator->handle = handle;
  communicator->name = name;
  return communicator;
}

}  // namespace

RankState::RankState(Shared& process, Rank& owner)
    : endpoint(owner, process.remote),
      rank(owner),
      agent(process.router, endpoint),
      shared(process) {
  const int id = rank.id();
  world = predefined(*this, ContextId{0}, {0, 1, rank.scheduler().job_size()}, MPI_COMM_WORLD,
                     "MPI_COMM_WORLD");
  self = predefined(*this, derive_context(ContextId{1}, id), {id, 1, 1}, MPI_COMM_SELF,
                    "MPI_COMM_SELF");
}

RankState::~RankState() = default;

Engine::Engine(Scheduler& scheduler, Threads threads)
    : shared_(new Shared{*this, scheduler, Teams(scheduler)}), ranks_(scheduler.job_size()) {
  for (int id = 0; id < scheduler.job_size(); ++id) {
    if (Rank* rank = scheduler.rank(id)) {
      ranks_[id] = std::make_unique<RankState>(*shared_, *rank);
      if (threads == Threads::kernel)
        shared_->turnstile = std::make_unique<Turnstile>(rank->adopt_calling_thread());
    }
  }
}

Engine::~Engine() = default;

vmpi_gate Engine::gate(int rank) const { return {ranks_[rank].get(), &entries()}; }

void Engine::set_barrier_method(BarrierMethod method) { shared_->teams.barrier_method = method; }

RecordReader& Engine::reader() const { return shared_->remote; }

void Engine::note_several_hosts() { shared_->one_host = false; }

bool Engine::progress() const {
  if (!shared_->turnstile->try_enter()) return false;
  Worker& worker = shared_->scheduler.worker(0);
  worker.tick();
  worker.current()->attend();
  shared_->turnstile->leave();
  return true;
}

Phase Engine::phase(int rank) const { return ranks_[rank]->phase.load(); }

bool Engine::waiting(int rank) const {
  RankState& self = *ranks_[rank];
  return self.polled.exchange(false) || self.rank.parked_call() != nullptr;
}

std::string Engine::describe_wait(int rank) const {
  const auto* call = static_cast<const vmpi_call*>(ranks_[rank]->rank.parked_call());
  return call != nullptr ? describe(*ranks_[rank], wait_of(*call)) : "";
}

}  // namespace vmpi::api

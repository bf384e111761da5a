// Where a rank waits in MPI.
#include "api/dispatch.hpp"
#include "api/waits.hpp"

namespace vmpi::api {
namespace {

/// Calls the rank's own operators for the collectives that are waiting on them.
[[gnu::noinline]] void run_callbacks(const Call& call) {
  while (Schedule* schedule = call.self().callbacks.take_due()) {
    call.as_rank([&] { schedule->call_operator(); });
    schedule->run(call.here());
    call.here().run_tasks();
  }
}

template <typename What>
[[gnu::always_inline]] inline int suspend(Call& call, const What& what) {
  RankState& self = call.self();
  Fiber& fiber = call.fiber();
  while (true) {
    // Another thread may start a collective whose operator only this one is in MPI to call.
    if (self.callbacks.expected() || self.callbacks.shared) [[unlikely]] {
      run_callbacks(call);
      self.endpoint.listen(fiber);
    }
    if (try_finish(call, what, &fiber)) return MPI_SUCCESS;
    if (fiber.signalled.load(std::memory_order_relaxed)) [[unlikely]]
      return VMPI_SIGNAL;
    fiber.parked_call.store(&call.raw(), std::memory_order_relaxed);
    if (Turnstile* turnstile = call.turnstile()) [[unlikely]] {
      turnstile->wait();
    } else {
      fiber.park();
    }
    if (self.rank.threaded()) [[unlikely]]
      fiber.go_home();
    fiber.parked_call.store(nullptr, std::memory_order_relaxed);
  }
}

int suspend(Call& call, const Yield& /*what*/) {
  if (call.self().callbacks.expected()) run_callbacks(call);
  call.self().polled.store(true, std::memory_order_relaxed);
  call.fiber().yield_after_poll();
  return MPI_SUCCESS;
}

[[gnu::cold]] int suspend(Call& call, const Abort& what) {
  const EngineScope scope;
  RankState& self = call.self();
  Fiber& fiber = call.fiber();
  self.shared.engine.on_abort(self.rank.id(), what.status,
                              what.requested ? fmt::format("rank {} called MPI_Abort with code {}",
                                                           self.rank.id(), what.status)
                                             : self.last_error_message);
  while (true) fiber.park();
}

}  // namespace

int park(vmpi_call* raw) {
  const Wait& wait = wait_of(*raw);
  return dispatch<Traits{.fast = true, .anytime = true}>(
      raw, wait.function, MPI_COMM_SELF, [&](Call & call) __attribute__((always_inline)) {
        // The usual ones first, so that they are inlined.
        if (const auto* completion = std::get_if<Completion>(&wait.what))
          return suspend(call, *completion);
        if (const auto* huddled = std::get_if<Huddled>(&wait.what)) return suspend(call, *huddled);
        if (const auto* all = std::get_if<All>(&wait.what)) return suspend(call, *all);
        return std::visit([&](const auto& what) { return suspend(call, what); }, wait.what);
      });
}

}  // namespace vmpi::api

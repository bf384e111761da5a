#include "image/kernel/thread.hpp"

#include <algorithm>

namespace vmpi::image {

void Thread::start(std::unique_ptr<Thread> thread, Fiber::Entry entry) {
  Process& process = thread->process;
  Fiber& fiber = process.rank.spawn(entry, thread.get());
  thread->fiber = &fiber;
  process.threads.push_back(thread.release());
  process.rank.start(fiber);
}

long Thread::block(Restart restart) {
  const std::optional<SignalAction> action = claim_signal(*this);
  if (!action) return must_wait;
  return restart == Restart::if_asked && (action->flags & SA_RESTART) != 0 ? must_restart : -EINTR;
}

void Thread::expect_event() {
  if (!wait.expected) wait.expected.emplace(process.job.scheduler);
}

void Thread::watch(const File& file, std::uint32_t events) {
  expect_event();
  wait.watched.push_back(file);
  wait.watches.push_back(
      process.job.reactor.when_ready(file->host.get(), events, [own = fiber] { own->wake(); }));
}

void Thread::set_timeout(Duration timeout) {
  if (!wait.deadline) wait.deadline = Clock::now() + timeout;
}

Duration Thread::time_left() const {
  return std::max(*wait.deadline - Clock::now(), Duration::zero());
}

long Thread::offload(HostCall call, Restart restart) {
  if (!wait.offload) {
    wait.offload.emplace(std::move(call), process.job.cpus, [own = fiber] { own->wake(); });
  }
  return offloaded_result(restart);
}

long Thread::offloaded_result(Restart restart) {
  const std::optional<long> result = wait.offload->result();
  if (result && *result != -EINTR) return *result;
  const long outcome = block(restart);
  if (result) return outcome == must_wait ? must_restart : outcome;
  // Only the call itself knows whether a signal came too late to interrupt it.
  if (outcome != must_wait) wait.offload->interrupt();
  expect_event();
  return must_wait;
}

void Thread::clear_watches() {
  wait.watches.clear();
  wait.watched.clear();
  wait.expected.reset();
}

void Thread::end_wait() {
  clear_watches();
  wait.offload.reset();
  wait.deadline.reset();
  wait.progress = 0;
}

}  // namespace vmpi::image

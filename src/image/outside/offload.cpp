#include "image/outside/offload.hpp"

#include <unistd.h>

#include "image/machine/assembly.hpp"
#include "image/outside/helper_thread.hpp"

namespace vmpi::image {

Offload::Offload(HostCall call, const cpu_set_t& cpus, std::function<void()> on_done) {
  start_helper_thread(
      cpus, [shared = shared_, call = std::move(call), on_done = std::move(on_done)]() mutable {
        std::unique_lock lock(shared->mutex);
        shared->thread = gettid();
        lock.unlock();
        const long result =
            vmpi_interruptible_call(call.number, call.arguments.data(), &shared->interrupted);
        call.held.clear();
        lock.lock();
        shared->thread = 0;
        shared->result = result;
        if (!shared->abandoned) on_done();
      });
}

Offload::~Offload() {
  interrupt();
  const std::lock_guard lock(shared_->mutex);
  shared_->abandoned = true;
}

std::optional<long> Offload::result() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->result;
}

void Offload::interrupt() {
  const std::lock_guard lock(shared_->mutex);
  shared_->interrupted = true;
  if (shared_->thread != 0) host_call(SYS_tgkill, getpid(), shared_->thread, interrupt_signal);
}

}  // namespace vmpi::image

#include "api/dispatch.hpp"

#include <new>

#include "api/waits.hpp"

namespace vmpi::api {

void Call::take_care(bool anytime) {
  turnstile_ = self_.shared.turnstile.get();
  if (turnstile_ != nullptr) turnstile_->enter();
  Fiber& own = self_.rank.threaded() ? *Worker::here()->current() : fiber();
  if (own.worker().needs_attention()) own.attend();
  own.go_home();
  const Phase phase = self_.phase.load(std::memory_order_relaxed);
  if (phase == Phase::running || anytime) return;
  fail(MPI_ERR_OTHER, "called {}",
       phase == Phase::before_init ? "before MPI_Init" : "after MPI_Finalize");
}

void Call::note_exception() const {
  const auto note = [&](int code, const char* cause) {
    self_.last_error = code;
    self_.last_error_message =
        fmt::format("{} on rank {}: {}", function_name(function_), self_.rank.id(), cause);
  };
  try {
    throw;
  } catch (const Error& error) {
    note(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    note(MPI_ERR_NO_MEM, "out of memory");
  } catch (const std::exception& error) {
    note(MPI_ERR_INTERN, error.what());
  }
}

int Call::raise(MPI_Comm comm) const {
  const Ref<Communicator> blamed = std::exchange(self_.blamed, {});
  const Communicator* target = blamed ? blamed.get() : find_communicator_or_window(comm);
  // Since MPI 4.0 an error that belongs to no communicator goes to MPI_COMM_SELF. Before, it went
  // to MPI_COMM_WORLD, and programs of that time set a handler only there.
  if (target == nullptr || (target == self_.self.get() && !target->error_handler)) {
    target = self_.self->error_handler ? self_.self.get() : self_.world.get();
  }
  const ErrorHandler* handler =
      self_.phase.load() == Phase::running ? target->error_handler.get() : nullptr;
  caller_.load();

  if (handler != nullptr && handler->function != nullptr) {
    raw_.words[0] = reinterpret_cast<std::uintptr_t>(handler->function);
    raw_.words[1] = reinterpret_cast<std::uintptr_t>(target->handle);
    raw_.words[2] = self_.last_error;
    return VMPI_HANDLE_ERROR;
  }
  if (handler != nullptr && handler->handle == MPI_ERRORS_RETURN) return self_.last_error;
  wait_for(*this, Abort{self_.last_error, /*requested=*/false});
  return VMPI_ABORT;
}

int unimplemented(vmpi_call* raw, Function function, MPI_Comm comm) {
  return dispatch<Traits{.anytime = true}>(raw, function, comm, [](Call& /*call*/) -> int {
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "this function is not implemented");
  });
}

}  // namespace vmpi::api

// What happens around every handler.
#pragma once

#include "api/call.hpp"

namespace vmpi::api {

struct Traits {
  /// The handler keeps to what support/thread_pointer.hpp allows, so the rank's pointer stays.
  bool fast = false;
  /// It may be called before MPI_Init and after MPI_Finalize.
  bool anytime = false;
};

/// Runs `body`, and hands an error to the handler of `comm`. Suspends if the rank's turn is over.
template <Traits traits, typename Body>
[[gnu::always_inline]] inline int dispatch(vmpi_call* raw, Function function, MPI_Comm comm,
                                           Body body) {
  Call call(*raw, function);
  const auto guarded = [&]() __attribute__((always_inline)) {
    try {
      if (call.needs_care()) [[unlikely]]
        call.take_care(traits.anytime);
      return body(call);
    } catch (...) {
      call.note_exception();
    }
    return call.raise(comm);
  };
  if constexpr (traits.fast) {
    return guarded();
  } else {
    // Outside the try block, because unwinding needs the engine's thread pointer to the end.
    const EngineScope scope;
    return guarded();
  }
}

int unimplemented(vmpi_call* raw, Function function, MPI_Comm comm);

/// Suspends until the call that returned VMPI_PARK is over.
int park(vmpi_call* raw);

}  // namespace vmpi::api

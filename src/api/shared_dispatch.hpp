// One copy of `dispatch` for all the calls that can afford an indirect call to their handler. A
// copy for each would make the thunks much slower to compile.
#pragma once

#include "api/dispatch.hpp"

namespace vmpi::api {

template <Traits traits>
[[gnu::noinline]] int dispatch_erased(vmpi_call* raw, Function function, MPI_Comm comm,
                                      int (*run)(const void* body, Call& call), const void* body) {
  return dispatch<traits>(raw, function, comm, [&](Call& call) { return run(body, call); });
}

template <Traits traits, typename Body>
int shared_dispatch(vmpi_call* raw, Function function, MPI_Comm comm, const Body& body) {
  const auto run = [](const void* erased, Call& call) {
    return (*static_cast<const Body*>(erased))(call);
  };
  return dispatch_erased<traits>(raw, function, comm, run, &body);
}

}  // namespace vmpi::api

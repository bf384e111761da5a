// The stub against a scripted engine. This program is linked with libmpi_abi.a, and hands it the
// gate by wrapping getauxval.
#include <doctest/doctest.h>
#include <mpi.h>

#include <deque>
#include <stdexcept>

#include "api/entries.h"

namespace {

struct Script {
  std::deque<int> results;
  MPI_Comm_errhandler_function* handler = nullptr;
  vmpi_function missing = VMPI_Send;
  MPI_Comm missing_comm = MPI_COMM_NULL;
  int profiled_calls = 0;
};

Script& script() {
  static Script instance;
  return instance;
}

vmpi_gate gate;

/// Each entry moves the rank, so that a stub that kept the old `self` would show.
int next_result(vmpi_call* call) {
  static char homes[2];
  CHECK(call->self == gate.self);
  gate.self = gate.self == &homes[0] ? &homes[1] : &homes[0];
  call->words[0] = reinterpret_cast<uintptr_t>(script().handler);
  call->words[1] = reinterpret_cast<uintptr_t>(MPI_COMM_WORLD);
  call->words[2] = MPI_ERR_TAG;
  const int result = script().results.at(0);
  script().results.pop_front();
  return result;
}

const vmpi_gate* open_gate() {
  static vmpi_entries entries;
  entries.park = next_result;
  entries.Barrier = [](vmpi_call* call, MPI_Comm) { return next_result(call); };
  entries.Wtick = [] { return 0.5; };
  entries.unimplemented = [](vmpi_call* call, vmpi_function function, MPI_Comm comm) {
    script().missing = function;
    script().missing_comm = comm;
    return next_result(call);
  };
  gate.entries = &entries;
  return &gate;
}

double early_tick = 0;
[[gnu::constructor(101)]] void call_before_the_stubs_constructor() { early_tick = MPI_Wtick(); }

void throwing_handler(MPI_Comm* comm, int* code, ...) {
  CHECK(*comm == MPI_COMM_WORLD);
  CHECK(*code == MPI_ERR_TAG);
  throw std::domain_error("from the handler");
}

}  // namespace

extern "C" unsigned long wrapped_getauxval(unsigned long type) __asm__("__wrap_getauxval");
unsigned long wrapped_getauxval(unsigned long type) {
  return type == VMPI_AT_GATE ? reinterpret_cast<unsigned long>(open_gate()) : 0;
}

int MPI_Barrier(MPI_Comm comm) {
  ++script().profiled_calls;
  return PMPI_Barrier(comm);
}

TEST_CASE("a call from another constructor finds the gate") { CHECK(early_tick == 0.5); }

TEST_CASE("the stub parks until the result is an error code") {
  script() = {.results = {VMPI_PARK, VMPI_PARK, VMPI_SIGNAL, VMPI_PARK, VMPI_ABORT, MPI_ERR_RANK}};
  CHECK(PMPI_Barrier(MPI_COMM_WORLD) == MPI_ERR_RANK);
  CHECK(script().results.empty());
}

TEST_CASE("a profiling library replaces an MPI_ function in a static link") {
  script() = {.results = {MPI_SUCCESS}};
  CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
  CHECK(script().profiled_calls == 1);
}

TEST_CASE("an error handler may throw through the stub") {
  script() = {.results = {VMPI_PARK, VMPI_HANDLE_ERROR}, .handler = throwing_handler};
  CHECK_THROWS_AS(PMPI_Barrier(MPI_COMM_WORLD), std::domain_error);
}

TEST_CASE("a function that is not implemented tells the engine its name and communicator") {
  script() = {.results = {MPI_ERR_UNSUPPORTED_OPERATION}};
  MPI_Comm comm = MPI_COMM_WORLD;
  CHECK(MPI_Comm_disconnect(&comm) == MPI_ERR_UNSUPPORTED_OPERATION);
  CHECK(script().missing == VMPI_Comm_disconnect);
  CHECK(script().missing_comm == MPI_COMM_WORLD);
}

// A test program is a set of scenarios, of which its first argument names one.
#ifndef VMPI_TESTS_SCENARIO_H
#define VMPI_TESTS_SCENARIO_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;
static int number;  // the second argument

struct Scenario {
  const char* name;
  void (*run)(void);
};

#define SCENARIO(function) \
  { #function, function }

static inline void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static inline void receive_from(int source) {
  MPI_Recv(NULL, 0, MPI_INT, source, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Runs the chosen scenario between MPI_Init and, unless it did that itself, MPI_Finalize.
static inline int run_scenario(int argc, char** argv, const struct Scenario* scenario) {
  while (scenario->name != NULL && strcmp(scenario->name, argv[1]) != 0) scenario++;
  if (scenario->name == NULL) abort();
  number = argc > 2 ? atoi(argv[2]) : 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  scenario->run();
  int finalized;
  MPI_Finalized(&finalized);
  return finalized ? 0 : MPI_Finalize();
}

#define SCENARIOS(...)                                               \
  int main(int argc, char** argv) {                                  \
    const struct Scenario scenarios[] = {__VA_ARGS__, {NULL, NULL}}; \
    return run_scenario(argc, argv, scenarios);                      \
  }

#endif

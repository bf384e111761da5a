// Ranks that say "ready" and wait for a signal.
#include <signal.h>

#include "scenario.h"

static volatile sig_atomic_t caught;

static void note(int signal_number) { caught = signal_number; }

static void announce(void) {
  barrier();
  if (rank == 0) printf("ready\n");
  fflush(stdout);
}

static void handle(void) {
  signal(number, note);
  announce();
  while (!caught) usleep(1000);
  barrier();
  printf("rank %d caught %d\n", rank, (int)caught);
}

static void ignore(void) {
  signal(number, SIG_IGN);
  announce();
  for (;;) usleep(1000);
}

// Each rank leaves a grandchild in a session of its own, and notes its id in the file `pids`.
static void breed(void) {
  if (system("setsid sleep 100 & echo $! >>pids") != 0) abort();
  announce();
  sleep(number);
}

SCENARIOS(SCENARIO(handle), SCENARIO(ignore), SCENARIO(breed))

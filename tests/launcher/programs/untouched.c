// MPI leaves a native program's signal handlers, mask and variables alone, and may be finalized
// from an exit handler.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char** environ;

static void ignore(int signal_number) { (void)signal_number; }

// A sum, since the order of the variables is of no account.
static unsigned long fingerprint(void) {
  unsigned long sum = 0;
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    sum = 31 * sum + (unsigned long)action.sa_handler + sigismember(&mask, number);
  }
  for (char** entry = environ; *entry != NULL; entry++) {
    if (strncmp(*entry, "VMPI_", 5) == 0) continue;
    unsigned long hash = 0;
    for (const char* letter = *entry; *letter != '\0'; letter++) hash = 31 * hash + *letter;
    sum += hash;
  }
  return sum;
}

static unsigned long before;

static void finish(void) {
  MPI_Finalize();
  puts(fingerprint() == before ? "same" : "changed");
}

int main(void) {
  signal(SIGSEGV, ignore);
  signal(SIGTERM, ignore);
  before = fingerprint();
  atexit(finish);
  MPI_Init(NULL, NULL);
  puts(fingerprint() == before ? "same" : "changed");
}

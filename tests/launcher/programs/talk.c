// Ways to use the standard streams.
#include "scenario.h"

// Lines of `number` copies of the rank's letter, in pieces, with other ranks' pieces in between.
static void pieces(void) {
  for (int line = 0; line < 10; line++) {
    for (int piece = 0; piece < 4; piece++) {
      for (int i = 0; i < number / 4; i++) putchar('a' + rank % 26);
      fflush(stdout);
      barrier();
    }
    putchar('\n');
  }
}

static void both_streams(void) {
  printf("out %d\n", rank);
  fprintf(stderr, "err ");
  barrier();
  fprintf(stderr, "%d\n", rank);
}

static void prompt(void) {
  int answer = 0;
  if (rank == 0) {
    printf("How many? ");
    fflush(stdout);
    if (scanf("%d", &answer) != 1) MPI_Abort(MPI_COMM_WORLD, 9);
  } else if (getchar() != EOF) {
    MPI_Abort(MPI_COMM_WORLD, 8);
  }
  MPI_Bcast(&answer, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == size - 1) printf("rank %d got %d\n", rank, answer);
}

static void count(void) {
  for (int i = 0; i < number; i++) printf("rank %d line %d\n", rank, i);
}

SCENARIOS(SCENARIO(pieces), SCENARIO(both_streams), SCENARIO(prompt), SCENARIO(count))

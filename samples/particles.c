// A cloud of particles drifts around a ring that is cut into an arc for each rank. Only the ranks
// under the cloud have work, and which ones they are keeps changing, so no fixed placement of
// ranks is good for long. The program does nothing about that.
//
//     vmpicc -O2 particles.c -o particles -lm
//     vmpirun -n 64 --balancer none ./particles [PARTICLES [STEPS]]
//     vmpirun -n 64 ./particles
//
// The checksum depends on neither the number of ranks nor where they run.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  double position;      // along the ring, in [0, 1)
  double angle, speed;  // of a pendulum that it carries, which is the costly part
} Particle;

static int rank, size;
static int total;       // particles in the whole ring
static Particle* mine;  // with room for all, since all may come here
static int count;
static Particle* leaving;
static MPI_Datatype particle_type;

static int owner(const Particle* p) { return (int)(p->position * size); }

static void seed_cloud(void) {
  const double width = 0.125;
  for (int i = 0; i < total; i++) {
    const Particle p = {.position = width * i / total, .angle = 0.001 * (i % 3000)};
    if (owner(&p) == rank) mine[count++] = p;
  }
}

static void advance(Particle* p) {
  const double dt = 0.01;
  for (int substep = 0; substep < 50; substep++) {
    p->speed -= dt * sin(p->angle);
    p->angle += dt * p->speed;
  }
  p->position = fmod(p->position + 0.008 + 0.001 * p->speed, 1);
}

// Passes particles that have left this rank's arc on to the next, until each is at home.
static void hand_over(void) {
  for (;;) {
    int staying = 0, strays = 0, all_strays;
    for (int i = 0; i < count; i++) {
      if (owner(&mine[i]) == rank) {
        mine[staying++] = mine[i];
      } else {
        leaving[strays++] = mine[i];
      }
    }
    MPI_Allreduce(&strays, &all_strays, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (all_strays == 0) return;

    MPI_Status status;
    MPI_Sendrecv(leaving, strays, particle_type, (rank + 1) % size, 0, mine + staying,
                 total - staying, particle_type, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                 &status);
    MPI_Get_count(&status, particle_type, &count);
    count += staying;
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  total = argc > 1 ? atoi(argv[1]) : 20000;
  const int steps = argc > 2 ? atoi(argv[2]) : 100;
  if (total < 1 || steps < 0) {
    if (rank == 0) fprintf(stderr, "usage: particles [PARTICLES [STEPS]]\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  MPI_Type_contiguous(3, MPI_DOUBLE, &particle_type);
  MPI_Type_commit(&particle_type);
  mine = malloc(total * sizeof *mine);
  leaving = malloc(total * sizeof *leaving);
  seed_cloud();

  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < count; i++) advance(&mine[i]);
    hand_over();
  }
  const double seconds = MPI_Wtime() - start;

  // A sum of integers is the same in any order.
  long long local[2] = {count, 0}, sums[2];
  for (int i = 0; i < count; i++) local[1] += llround(mine[i].position * 1e9);
  MPI_Reduce(local, sums, 2, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%lld particles, checksum %lld, %.3f s\n", sums[0], sums[1], seconds);

  free(mine);
  free(leaving);
  MPI_Type_free(&particle_type);
  MPI_Finalize();
  return 0;
}

// A hash table spread over all ranks, in which no rank ever waits for another to call MPI.
//
// Each rank holds an equal share of the buckets. A key claims the first free bucket from its hash
// on with a compare-and-swap, and is counted there with an accumulate.
//
//   vmpirun -n 16 hash_table [KEYS]
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { key_word, count_word, words_per_bucket };

typedef struct {
  MPI_Win window;
  uint64_t buckets_per_rank;
  uint64_t buckets;
} Table;

typedef struct {
  int rank;
  MPI_Aint word;
} Bucket;

static const uint64_t no_key = 0;

/// Finds the key's bucket, and claims one if it has none. The table must not be full.
static Bucket bucket_of(const Table* table, uint64_t key) {
  for (uint64_t probe = key * 0x9e3779b97f4a7c15U >> 20;; ++probe) {
    const uint64_t index = probe % table->buckets;
    const Bucket bucket = {(int)(index / table->buckets_per_rank),
                           (MPI_Aint)(index % table->buckets_per_rank * words_per_bucket)};
    uint64_t owner = no_key;
    MPI_Compare_and_swap(&key, &no_key, &owner, MPI_UINT64_T, bucket.rank, bucket.word + key_word,
                         table->window);
    MPI_Win_flush(bucket.rank, table->window);
    if (owner == no_key || owner == key) return bucket;
  }
}

/// Does not wait for the count to arrive: the next flush does.
static void count(const Table* table, uint64_t key) {
  static const uint64_t one = 1;
  const Bucket bucket = bucket_of(table, key);
  MPI_Accumulate(&one, 1, MPI_UINT64_T, bucket.rank, bucket.word + count_word, 1, MPI_UINT64_T,
                 MPI_SUM, table->window);
}

static uint64_t look_up(const Table* table, uint64_t key) {
  const Bucket bucket = bucket_of(table, key);
  uint64_t times = 0;
  MPI_Fetch_and_op(NULL, &times, MPI_UINT64_T, bucket.rank, bucket.word + count_word, MPI_NO_OP,
                   table->window);
  MPI_Win_flush(bucket.rank, table->window);
  return times;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long keys = argc > 1 ? atol(argv[1]) : 100000;
  if (keys <= 0) {
    if (rank == 0) (void)fprintf(stderr, "usage: hash_table [KEYS]\n");
    MPI_Finalize();
    return EXIT_FAILURE;
  }

  Table table = {.buckets_per_rank = 2 * keys / size + 1};
  table.buckets = table.buckets_per_rank * size;
  const MPI_Aint bytes = (MPI_Aint)(table.buckets_per_rank * words_per_bucket * sizeof(uint64_t));
  uint64_t* share = NULL;
  MPI_Win_allocate(bytes, sizeof(uint64_t), MPI_INFO_NULL, MPI_COMM_WORLD, &share, &table.window);
  memset(share, 0, bytes);
  MPI_Win_lock_all(0, table.window);
  MPI_Win_sync(table.window);
  MPI_Barrier(MPI_COMM_WORLD);

  // Three passes over the keys are dealt out to the ranks, which race to insert them.
  const double start = MPI_Wtime();
  for (long turn = rank; turn < 3 * keys; turn += size) count(&table, 1 + turn % keys);
  MPI_Win_flush_all(table.window);
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;

  long wrong = 0;
  for (long key = 1 + rank; key <= keys; key += size) wrong += look_up(&table, key) != 3;
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%ld keys counted 3 times each on %d ranks in %.3f s; %ld counts are wrong\n", keys,
           size, seconds, wrong);
  }
  MPI_Win_unlock_all(table.window);
  MPI_Win_free(&table.window);
  MPI_Finalize();
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

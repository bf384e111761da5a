// mmap, brk and their kin.
#include <sys/mman.h>
#include <sys/shm.h>

#include "posix.h"

enum { page = 4096 };

static char* map(void* address, size_t length, int flags) {
  return mmap(address, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static bool is_mapped(void* address) { return msync(address, page, MS_ASYNC) == 0; }

TEST_CASE("blocks keep their contents as they grow and move") {
  enum { count = 24 };
  char* blocks[count] = {0};
  size_t sizes[count] = {0};
  uint64_t state = my_rank;
  for (int step = 0; step < 200; ++step) {
    const int i = random_below(&state, count);
    const size_t size = 1 + random_below(&state, mib);
    blocks[i] = realloc(blocks[i], size);
    CHECK_BYTES(blocks[i], size < sizes[i] ? size : sizes[i], seed_of(my_rank, i));
    fill_bytes(blocks[i], sizes[i] = size, seed_of(my_rank, i));
  }
  for (int i = 0; i < count; ++i) free(blocks[i]);
}

TEST_CASE("a hole in a mapping is unmapped, and can be asked for") {
  char* pages = map(NULL, 3 * page, 0);
  CHECK_EQ(munmap(pages + page, page), 0);
  CHECK(is_mapped(pages) && !is_mapped(pages + page));
  CHECK_FAILS(map(pages, page, MAP_FIXED_NOREPLACE), EEXIST);
  CHECK_FAILS(mremap(pages, page, 3 * page, 0), ENOMEM);
  CHECK(map(pages + page, page, 0) == pages + page);
  CHECK_EQ(munmap(pages, 3 * page), 0);
}

TEST_CASE("memory that the break gives up comes back as zeros") {
  char* start = sbrk(4 * page);
  start[3 * page] = 1;
  CHECK(sbrk(-4 * page) == start + 4 * page);
  CHECK(sbrk(4 * page) == start);
  CHECK_EQ(start[3 * page], 0);
}

TEST_CASE("an allocation that no machine could serve fails") {
  volatile size_t huge = (size_t)1 << 60;
  CHECK(malloc(huge) == NULL);
  CHECK_FAILS(map(NULL, SIZE_MAX - page, 0), ENOMEM);
}

TEST_CASE("ranks share a System V segment") {
  int id = my_rank == 0 ? shmget(IPC_PRIVATE, world_size * sizeof(int), 0600) : -1;
  MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
  volatile int* shared = shmat(id, NULL, 0);
  shared[my_rank] = my_rank + 1;
  let_others_run();
  if (my_rank == 0) shmctl(id, IPC_RMID, NULL);
  CHECK_EQ(shared[next_rank], next_rank + 1);
  CHECK_EQ(shmdt((void*)shared), 0);
}

static long resident_by_status(void) {
  return strtol(strstr(contents_of("/proc/self/status"), "VmRSS:") + strlen("VmRSS:"), NULL, 10) *
         kib;
}

static long pages_after(const char* words, int skipped) {
  while (skipped-- > 0) words = strchr(words, ' ') + 1;
  return strtol(words, NULL, 10) * page;
}

static long resident_by_statm(void) { return pages_after(contents_of("/proc/self/statm"), 1); }

static long resident_by_stat(void) {
  return pages_after(strrchr(contents_of("/proc/self/stat"), ')'), 22);
}

TEST_CASE("memory use, summed over ranks, grows by what they touch") {
  enum { size = 16 * mib };
  long (*const readers[])(void) = {resident_by_status, resident_by_statm, resident_by_stat};
  for (size_t i = 0; i < LENGTH(readers); ++i) {
    let_others_run();
    const long before = readers[i]();
    let_others_run();
    char* block = map(NULL, size, MAP_POPULATE);
    let_others_run();
    long growth = readers[i]() - before;
    MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQ((growth / world_size + size / 2) / size, 1);
    CHECK_EQ(munmap(block, size), 0);
  }
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

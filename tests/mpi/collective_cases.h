// The cases that every collective must pass, in its blocking, nonblocking and persistent forms.
// A program supplies a family of collectives by defining the functions declared here.
#pragma once

#include "harness.h"

typedef enum { blocking, nonblocking, persistent, form_count } Form;

typedef struct {
  int kind;  // Which of the program's collectives.
  Form form;
  MPI_Comm comm;
  int root;
  int count;      // The scale of one block.
  bool in_place;  // Where the collective allows it.
  bool derived;   // With datatypes that have gaps.
  bool wide;      // Through the function with 64-bit counts, where the MPI has one.
  int salt;       // Varies the data and the shapes, alike on all ranks.
  int rank;       // In `comm`; filled in here, as is the size.
  int size;
} Setup;

typedef struct Call Call;
static int kind_count(void);
static const char* kind_name(int kind);
/// How many blocks a rank's buffer holds.
static int block_count(int kind, int size);
static Call* create_call(const Setup* setup);
static void fill_call(Call* call, int round);
/// Calls ISSUE.
static void issue_call(Call* call, MPI_Request* request);
static void check_call(const Call* call, int round);
static void destroy_call(Call* call);

#define ISSUE_FORMS(setup, request, Name, name, suffix, ...)   \
  ((setup)->form == blocking ? MPI_##Name##suffix(__VA_ARGS__) \
   : (setup)->form == nonblocking                              \
       ? MPI_I##name##suffix(__VA_ARGS__, request)             \
       : MPI_##Name##_init##suffix(__VA_ARGS__, MPI_INFO_NULL, request))

#if MPI_VERSION >= 4
enum { has_wide_forms = true };
#define ISSUE(setup, request, Name, name, ...)                              \
  ((setup)->wide ? ISSUE_FORMS(setup, request, Name, name, _c, __VA_ARGS__) \
                 : ISSUE_FORMS(setup, request, Name, name, , __VA_ARGS__))
#else
enum { has_wide_forms = false };
#define ISSUE(setup, request, Name, name, ...) \
  ISSUE_FORMS(setup, request, Name, name, , __VA_ARGS__)
#endif

/// Arrays of counts and displacements are untyped, since their type depends on `wide`.
static inline void set_entry(const Setup* setup, void* array, int index, int value) {
  if (setup->wide) {
    ((MPI_Count*)array)[index] = value;
  } else {
    ((int*)array)[index] = value;
  }
}

static Call* begin(Setup* setup) {
  MPI_Comm_rank(setup->comm, &setup->rank);
  MPI_Comm_size(setup->comm, &setup->size);
  setup->root %= setup->size;
  setup->wide = setup->wide && has_wide_forms;
  return create_call(setup);
}

static void note(const Setup* setup) {
  NOTE("%s, form %d, rank %d of %d, root %d, count %d, in place %d, derived %d, wide %d",
       kind_name(setup->kind), setup->form, setup->rank, setup->size, setup->root, setup->count,
       setup->in_place, setup->derived, setup->wide);
}

static void run(Setup setup) {
  Call* call = begin(&setup);
  note(&setup);
  MPI_Request request = MPI_REQUEST_NULL;
  if (setup.form == persistent) issue_call(call, &request);
  for (int round = 0; round < (setup.form == persistent ? 2 : 1); ++round) {
    fill_call(call, round);
    if (setup.form == persistent) {
      MPI_Start(&request);
    } else {
      issue_call(call, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_call(call, round);
  }
  if (setup.form == persistent) MPI_Request_free(&request);
  CHECK(request == MPI_REQUEST_NULL);
  destroy_call(call);
}

/// Every collective in every form, in place and not. A negative count stands for that many items
/// in a rank's whole buffer.
static void run_each(MPI_Comm comm, int count, bool derived, bool wide) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  for (int kind = 0; kind < kind_count(); ++kind) {
    for (int variant = 0; variant < 2 * form_count; ++variant) {
      run((Setup){.kind = kind,
                  .form = variant % form_count,
                  .comm = comm,
                  .root = variant * 5 + kind,
                  .count = count >= 0 ? count : -count / block_count(kind, size) + 1,
                  .in_place = variant >= form_count,
                  .derived = derived,
                  .wide = wide,
                  .salt = variant + abs(count) % 7});
    }
  }
}

TEST_CASE("one item") { run_each(MPI_COMM_WORLD, 1, false, false); }
TEST_CASE("no items leave the buffers alone") { run_each(MPI_COMM_WORLD, 0, false, false); }
TEST_CASE("a few items") { run_each(MPI_COMM_WORLD, 11, false, false); }
TEST_CASE("some kilobytes") { run_each(MPI_COMM_WORLD, -2500, false, false); }
TEST_CASE("long buffers") { run_each(MPI_COMM_WORLD, -15000 - 300000 / world_size, false, false); }
TEST_CASE("datatypes with gaps") { run_each(MPI_COMM_WORLD, 3, true, false); }
TEST_CASE("long buffers with gaps") { run_each(MPI_COMM_WORLD, -100000 / world_size, true, false); }
TEST_CASE("MPI_COMM_SELF") { run_each(MPI_COMM_SELF, 5, true, false); }
#if MPI_VERSION >= 4
TEST_CASE("the functions with 64-bit counts") { run_each(MPI_COMM_WORLD, 2, true, true); }
#endif

TEST_CASE("every rank can be the root") {
  for (int root = 0; root < world_size; ++root) {
    for (int kind = 0; kind < kind_count(); ++kind) {
      if (strncmp(kind_name(kind), "all", 3) == 0) continue;
      run((Setup){.kind = kind,
                  .form = (root + kind) % form_count,
                  .comm = MPI_COMM_WORLD,
                  .root = root,
                  .count = 2,
                  .in_place = root % 2 == 1,
                  .salt = root});
    }
  }
}

/// Uneven parts of the world, whose rank order is unrelated to the world's.
static MPI_Comm scattered_part(void) {
  uint64_t state = my_rank;
  MPI_Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank % 3 == 1, random_below(&state, 1000), &part);
  return part;
}

TEST_CASE("parts of the world run their own collectives at once") {
  MPI_Comm part = scattered_part();
  run_each(part, 4, true, false);
  run_each(part, -5000, false, false);
  MPI_Comm_free(&part);
}

TEST_CASE("many can be outstanding, amid blocking ones, and each rank ends them in its own order") {
  enum { outstanding = 60 };
  MPI_Comm comms[] = {MPI_COMM_WORLD, scattered_part()};
  Setup setups[outstanding];
  Call* calls[outstanding];
  MPI_Request requests[outstanding];
  uint64_t shared = 1;
  for (int i = 0; i < outstanding; ++i) {
    Setup* setup = &setups[i];
    *setup = (Setup){.kind = i % kind_count(), .root = i, .salt = i};
    setup->form = random_below(&shared, 5) == 0 ? blocking : nonblocking + i / kind_count() % 2;
    setup->comm = comms[random_below(&shared, 2)];
    setup->count = random_below(&shared, 4) == 0 ? 20000 / world_size : random_below(&shared, 9);
    setup->in_place = random_below(&shared, 2);
    setup->derived = random_below(&shared, 2);
    calls[i] = begin(setup);
    requests[i] = MPI_REQUEST_NULL;
    if (setup->form == persistent) issue_call(calls[i], &requests[i]);
  }

  uint64_t own = my_rank;
  for (int round = 0; round < 2; ++round) {
    for (int i = 0; i < outstanding; ++i) {
      fill_call(calls[i], round);
      if (setups[i].form == persistent) {
        MPI_Start(&requests[i]);
      } else {
        issue_call(calls[i], &requests[i]);
      }
    }
    int order[outstanding];
    shuffle(&own, order, outstanding);
    for (int i = 0; i < outstanding; ++i) {
      note(&setups[order[i]]);
      MPI_Wait(&requests[order[i]], MPI_STATUS_IGNORE);
      check_call(calls[order[i]], round);
    }
  }

  for (int i = 0; i < outstanding; ++i) {
    if (setups[i].form == persistent) MPI_Request_free(&requests[i]);
    destroy_call(calls[i]);
  }
  MPI_Comm_free(&comms[1]);
}

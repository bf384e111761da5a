// The collectives that combine data. Plain buffers are summed. Those with gaps hold functions
// x -> scale * x + shift, which a user operator composes: associative, but not commutative.
#include <stddef.h>

#include "collective_cases.h"

enum { reduce, allreduce, scan, exscan, reduce_scatter_block, reduce_scatter };
static const char* const names[] = {
    "reduce", "allreduce", "scan", "exscan", "reduce_scatter_block", "reduce_scatter"};

static int kind_count(void) { return LENGTH(names); }
static const char* kind_name(int kind) { return names[kind]; }
static int block_count(int kind, int size) { return kind >= reduce_scatter_block ? size : 1; }

typedef struct {
  unsigned leading_gap;  // So the datatype's first byte is not at its lower bound.
  unsigned scale;
  unsigned middle_gap;
  unsigned shift;
} Function;
enum { untouched = 0x5a5a5a5a, words_per_function = sizeof(Function) / sizeof(unsigned) };

static MPI_Datatype function_type;
static MPI_Op composition;
/// Lets the operator check that it runs with its own rank's thread-locals, as well as globals.
static _Thread_local int thread_rank = -1;

static void compose(const Function* first, Function* second) {
  second->shift += second->scale * first->shift;
  second->scale *= first->scale;
}

static void compose_all(void* from, void* into, int* count, MPI_Datatype* type) {
  int rank = -1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK_EQ(my_rank, rank);
  CHECK_EQ(thread_rank, rank);
  CHECK(*type == function_type);
  for (int i = 0; i < *count; ++i) compose((Function*)from + i, (Function*)into + i);
}

static void create_operator(void) {
  const int words[] = {offsetof(Function, scale) / sizeof(unsigned),
                       offsetof(Function, shift) / sizeof(unsigned)};
  MPI_Datatype fields;
  MPI_Type_create_indexed_block(2, 1, words, MPI_UNSIGNED, &fields);
  MPI_Type_create_resized(fields, 0, sizeof(Function), &function_type);
  MPI_Type_commit(&function_type);
  MPI_Type_free(&fields);
  MPI_Op_create(compose_all, 0, &composition);
  thread_rank = my_rank;
}

struct Call {
  Setup setup;
  bool in_place;
  int words;  // In one item.
  int total;  // Items that each rank contributes.
  int first;  // The first item of this rank's result.
  int count;  // Items in this rank's result.
  void* counts;
  unsigned* send;
  unsigned* receive;
};

static Call* create_call(const Setup* setup) {
  if (thread_rank < 0) create_operator();
  Call* call = allocate(1, sizeof(Call));
  call->setup = *setup;
  // For this datatype, MPICH's own scratch buffer is too small.
  if (setup->kind >= reduce_scatter_block && library_is("MPICH")) call->setup.derived = false;
  call->words = call->setup.derived ? words_per_function : 1;
  call->counts = allocate(setup->size, sizeof(MPI_Count));
  const int blocks = block_count(setup->kind, setup->size);
  for (int block = 0; block < blocks; ++block) {
    const int count =
        setup->count * (setup->kind == reduce_scatter ? (block + setup->salt) % 3 : 1);
    set_entry(setup, call->counts, block, count);
    if (block == setup->rank % blocks) {
      call->first = call->total;
      call->count = count;
    }
    call->total += count;
  }
  call->send = allocate(call->total, call->words * sizeof(unsigned));
  if (setup->kind != reduce || setup->rank == setup->root) {
    call->in_place = setup->in_place;
    call->receive = allocate(call->total + 1, call->words * sizeof(unsigned));
  }
  return call;
}

/// A sum uses only the shift.
static inline Function contribution(const Call* call, int rank, int item, int round) {
  const unsigned mixed = (rank + 1U) * (item + 77U * round + call->setup.salt + 1U) * 2654435761U;
  return (Function){untouched, call->setup.derived ? (mixed >> 9U) | 1U : 1U, untouched, mixed};
}

static void write_item(const Call* call, unsigned* buffer, int item, Function value) {
  if (call->setup.derived) {
    ((Function*)buffer)[item] = value;
  } else {
    buffer[item] = value.shift;
  }
}

static void check_item(const Call* call, const unsigned* buffer, int item, Function expected) {
  const unsigned* actual = buffer + (size_t)item * call->words;
  const unsigned shift = actual[call->words - 1];
  if (shift == expected.shift &&
      (!call->setup.derived || memcmp(actual, &expected, sizeof expected) == 0)) {
    return;
  }
  FAIL("item %d of the %s buffer is wrong: its last word is %x, and should be %x", item,
       buffer == call->send ? "send" : "receive", shift, expected.shift);
}

static const Function blank = {untouched, untouched, untouched, untouched};

static void fill_call(Call* call, int round) {
  for (int item = 0; item < call->total; ++item) {
    const Function value = contribution(call, call->setup.rank, item, round);
    write_item(call, call->send, item, value);
    if (call->receive) write_item(call, call->receive, item, call->in_place ? value : blank);
  }
  if (call->receive) write_item(call, call->receive, call->total, blank);
}

static void check_call(const Call* call, int round) {
  const Setup* setup = &call->setup;
  for (int item = 0; item < call->total; ++item) {
    check_item(call, call->send, item, contribution(call, setup->rank, item, round));
  }
  const int ranks = setup->kind == scan     ? setup->rank + 1
                    : setup->kind == exscan ? setup->rank
                                            : setup->size;
  if (call->receive == NULL || ranks == 0) return;
  // Contributions are linear in the rank, so sums need no loop over ranks.
  for (int item = 0; item < call->count; ++item) {
    Function expected = contribution(call, 0, call->first + item, round);
    if (!setup->derived) expected.shift *= ranks * (ranks + 1U) / 2;
    for (int rank = 1; setup->derived && rank < ranks; ++rank) {
      Function next = contribution(call, rank, call->first + item, round);
      compose(&expected, &next);
      expected = next;
    }
    check_item(call, call->receive, item, expected);
  }
  check_item(call, call->receive, call->in_place ? call->total : call->count, blank);
}

static void issue_call(Call* call, MPI_Request* request) {
  const Setup* s = &call->setup;
  const void* out = call->in_place ? MPI_IN_PLACE : call->send;
  void* in = call->receive;
  MPI_Datatype type = s->derived ? function_type : MPI_UNSIGNED;
  MPI_Op op = s->derived ? composition : MPI_SUM;
  switch (s->kind) {
    case reduce:
      ISSUE(s, request, Reduce, reduce, out, in, s->count, type, op, s->root, s->comm);
      break;
    case allreduce:
      ISSUE(s, request, Allreduce, allreduce, out, in, s->count, type, op, s->comm);
      break;
    case scan: ISSUE(s, request, Scan, scan, out, in, s->count, type, op, s->comm); break;
    case exscan: ISSUE(s, request, Exscan, exscan, out, in, s->count, type, op, s->comm); break;
    case reduce_scatter_block:
      ISSUE(s, request, Reduce_scatter_block, reduce_scatter_block, out, in, s->count, type, op,
            s->comm);
      break;
    default:
      ISSUE(s, request, Reduce_scatter, reduce_scatter, out, in, call->counts, type, op, s->comm);
  }
}

static void destroy_call(Call* call) {
  free(call->counts);
  free(call->send);
  free(call->receive);
  free(call);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

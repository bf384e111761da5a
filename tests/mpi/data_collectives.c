// The collectives that move data unchanged. One model serves them all: who sends, who receives,
// and whether each receiver gets a block of its own.
#include "collective_cases.h"

enum {
  bcast,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  alltoallw
};

typedef struct {
  const char* name;
  bool all_send;     // Or only the root.
  bool all_receive;  // Or only the root.
  bool personal;     // Each receiver gets a different block.
  bool uneven;       // Blocks have their own lengths and places.
} Kind;

static const Kind kinds[] = {
    [bcast] = {"bcast", false, true, false, false},
    [gather] = {"gather", true, false, false, false},
    [gatherv] = {"gatherv", true, false, false, true},
    [scatter] = {"scatter", false, true, true, false},
    [scatterv] = {"scatterv", false, true, true, true},
    [allgather] = {"allgather", true, true, false, false},
    [allgatherv] = {"allgatherv", true, true, false, true},
    [alltoall] = {"alltoall", true, true, true, false},
    [alltoallv] = {"alltoallv", true, true, true, true},
    [alltoallw] = {"alltoallw", true, true, true, true},
};

static int kind_count(void) { return LENGTH(kinds); }
static const char* kind_name(int kind) { return kinds[kind].name; }
static int block_count(int kind, int size) { return kind == bcast ? 1 : size; }

/// A datatype whose ints lie evenly spaced, however many items follow each other.
typedef struct {
  MPI_Datatype type;
  int ints;    // In one item.
  int stride;  // From one int to the next.
} Layout;
static Layout layouts[3];

static void create_layouts(void) {
  for (int i = 0; i < LENGTH(layouts); ++i) {
    Layout* layout = &layouts[i];
    *layout = (Layout){MPI_INT, i == 2 ? 2 : 1, i + 1};
    if (i == 0) continue;
    MPI_Datatype vector;
    MPI_Type_vector(layout->ints, 1, layout->stride, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, (MPI_Aint)sizeof(int) * layout->ints * layout->stride,
                            &layout->type);
    MPI_Type_commit(&layout->type);
    MPI_Type_free(&vector);
  }
}

typedef struct {
  int from;
  int to;
  int ints;
  int start;
  int stride;
} Block;

/// A buffer and its description. Where the standard ignores these they stay null.
typedef struct {
  int* data;
  int length;
  int count;
  MPI_Datatype type;
  void* counts;
  void* displacements;
  MPI_Datatype* types;
  Block* blocks;
  int block_count;
} Side;

struct Call {
  Setup setup;
  Side send;
  Side receive;
  bool sends_in_place;
  bool receives_in_place;
};

static int ints_between(const Setup* setup, int from, int to) {
  const Kind* kind = &kinds[setup->kind];
  const int ints = setup->derived ? 2 * setup->count : setup->count;
  if (!kind->uneven) return ints;
  // An exchange in place needs equal lengths both ways.
  const int weight = setup->in_place ? 1 : 2;
  return ints * ((setup->salt + from + (kind->personal ? weight * to : 0)) % 3);
}

static int first_value(const Call* call, const Block* block, int round) {
  const int to = kinds[call->setup.kind].personal ? block->to : 0;
  return block->from * 1000003 + to * 10007 + round * 503 + call->setup.salt * 31;
}

/// These two cut long blocks into segments by each rank's own datatype, which then do not match.
static bool needs_equal_layouts(const Setup* setup) {
  return setup->count > 10 && (library_is("Open MPI") || library_is("MPICH"));
}

/// Uneven blocks lie in reverse order with gaps between.
static Side create_side(const Setup* setup, bool sending) {
  const Kind* kind = &kinds[setup->kind];
  const bool per_peer = sending ? kind->personal : kind->all_send;
  const bool uneven = kind->uneven && per_peer;
  Side side = {.block_count = per_peer ? setup->size : 1};
  side.blocks = allocate(side.block_count, sizeof(Block));
  side.counts = allocate(side.block_count, sizeof(MPI_Count));
  side.displacements = allocate(side.block_count, sizeof(MPI_Count));
  side.types = allocate(side.block_count, sizeof(MPI_Datatype));
  for (int i = 0; i < side.block_count; ++i) {
    const int index = uneven ? side.block_count - 1 - i : i;
    const int peer = per_peer ? index : setup->root;
    const int variety = setup->rank + sending + (setup->kind == alltoallw ? peer : 0);
    const int choice = setup->salt + (needs_equal_layouts(setup) ? 0 : variety);
    const Layout* layout = &layouts[setup->derived ? choice % LENGTH(layouts) : 0];
    const int extent = layout->ints * layout->stride;
    // Open MPI 5 misreads the displacement of an MPI_Alltoallw on one rank, unless it is zero.
    if (uneven && (setup->kind != alltoallw || setup->size > 1)) side.length += extent;

    Block* block = &side.blocks[index];
    block->from = sending ? setup->rank : peer;
    block->to = sending ? peer : setup->rank;
    block->ints = ints_between(setup, block->from, block->to);
    block->start = side.length;
    block->stride = layout->stride;
    side.length += block->ints * block->stride;

    side.count = block->ints / layout->ints;
    side.type = side.types[index] = layout->type;
    set_entry(setup, side.counts, index, side.count);
    set_entry(setup, side.displacements, index,
              setup->kind == alltoallw ? block->start * (int)sizeof(int) : block->start / extent);
  }
  side.length += 2;  // To catch an overrun.
  side.data = allocate(side.length, sizeof(int));
  return side;
}

static Call* create_call(const Setup* setup) {
  if (layouts[0].ints == 0) create_layouts();
  const Kind* kind = &kinds[setup->kind];
  const bool is_root = setup->rank == setup->root;
  const bool sends = kind->all_send || is_root;
  const bool receives = kind->all_receive || is_root;
  // Open MPI mixes up long uneven blocks when it exchanges them in place without blocking.
  const bool broken = setup->kind >= alltoallv && setup->form != blocking && library_is("Open MPI");
  const bool in_place = sends && receives && !broken && (setup->in_place || setup->kind == bcast);
  const Side ignored = {.type = MPI_DATATYPE_NULL};
  Call* call = allocate(1, sizeof(Call));
  call->setup = *setup;
  call->receives_in_place = in_place && kind->personal && !kind->all_send;
  call->sends_in_place = in_place && !call->receives_in_place;
  call->send = sends && !call->sends_in_place ? create_side(setup, true) : ignored;
  call->receive = receives && !call->receives_in_place ? create_side(setup, false) : ignored;
  return call;
}

static void clear(const Side* side, int* data) {
  for (int i = 0; i < side->length; ++i) data[i] = -1;
}

static void write_block(const Call* call, Block block, int* data, int round) {
  const int first = first_value(call, &block, round);
  for (int i = 0; i < block.ints; ++i) data[block.start + i * block.stride] = first + i;
}

static void write_side(const Call* call, const Side* side, int* data, int round) {
  clear(side, data);
  for (int i = 0; i < side->block_count; ++i) write_block(call, side->blocks[i], data, round);
}

static void fill_call(Call* call, int round) {
  write_side(call, &call->send, call->send.data, round);
  clear(&call->receive, call->receive.data);
  for (int i = 0; call->sends_in_place && i < call->receive.block_count; ++i) {
    Block block = call->receive.blocks[i];
    if (block.from != call->setup.rank && !kinds[call->setup.kind].personal) continue;
    block.to = block.from;
    block.from = call->setup.rank;
    write_block(call, block, call->receive.data, round);
  }
}

static void check_side(const Call* call, const Side* side, int round) {
  int* expected = allocate(side->length, sizeof(int));
  write_side(call, side, expected, round);
  for (int i = 0; i < side->length; ++i) {
    if (side->data[i] == expected[i]) continue;
    FAIL("int %d of the %s buffer is %d, not %d", i, side == &call->send ? "send" : "receive",
         side->data[i], expected[i]);
  }
  free(expected);
}

static void check_call(const Call* call, int round) {
  check_side(call, &call->send, round);
  check_side(call, &call->receive, round);
}

#define EVEN(buffer, side) buffer, (side).count, (side).type
#define UNEVEN(buffer, side) buffer, (side).counts, (side).displacements, (side).type
#define TYPED(buffer, side) buffer, (side).counts, (side).displacements, (side).types

static void issue_call(Call* call, MPI_Request* request) {
  const Setup* s = &call->setup;
  const Side from = call->send;
  const Side to = call->receive;
  const void* out = call->sends_in_place ? MPI_IN_PLACE : from.data;
  void* in = call->receives_in_place ? MPI_IN_PLACE : to.data;
  switch (s->kind) {
    case bcast: ISSUE(s, request, Bcast, bcast, EVEN(in, to), s->root, s->comm); break;
    case gather:
      ISSUE(s, request, Gather, gather, EVEN(out, from), EVEN(in, to), s->root, s->comm);
      break;
    case gatherv:
      ISSUE(s, request, Gatherv, gatherv, EVEN(out, from), UNEVEN(in, to), s->root, s->comm);
      break;
    case scatter:
      ISSUE(s, request, Scatter, scatter, EVEN(out, from), EVEN(in, to), s->root, s->comm);
      break;
    case scatterv:
      ISSUE(s, request, Scatterv, scatterv, UNEVEN(out, from), EVEN(in, to), s->root, s->comm);
      break;
    case allgather:
      ISSUE(s, request, Allgather, allgather, EVEN(out, from), EVEN(in, to), s->comm);
      break;
    case allgatherv:
      ISSUE(s, request, Allgatherv, allgatherv, EVEN(out, from), UNEVEN(in, to), s->comm);
      break;
    case alltoall:
      ISSUE(s, request, Alltoall, alltoall, EVEN(out, from), EVEN(in, to), s->comm);
      break;
    case alltoallv:
      ISSUE(s, request, Alltoallv, alltoallv, UNEVEN(out, from), UNEVEN(in, to), s->comm);
      break;
    default: ISSUE(s, request, Alltoallw, alltoallw, TYPED(out, from), TYPED(in, to), s->comm);
  }
}

static void destroy_side(Side* side) {
  free(side->data);
  free(side->counts);
  free(side->displacements);
  free(side->types);
  free(side->blocks);
}

static void destroy_call(Call* call) {
  destroy_side(&call->send);
  destroy_side(&call->receive);
  free(call);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

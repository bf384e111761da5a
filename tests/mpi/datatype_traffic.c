// Derived datatypes in point-to-point messages.
#include <stddef.h>

#include "harness.h"

/// A datatype of ints, with the place of each worked out by hand.
typedef struct {
  MPI_Datatype type;
  int count;
  int* places;
} Shape;

enum { shape_count = 8 };

/// Shape number `which` for `ints` ints, a multiple of six. All fit in 4 * ints places.
static Shape create_shape(int which, int ints) {
  Shape shape = {MPI_DATATYPE_NULL, 1, allocate(ints, sizeof(int))};
  int* places = shape.places;
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  const MPI_Aint unit = sizeof(int);
  switch (which) {
    case 0:
      MPI_Type_contiguous(2, MPI_INT, &shape.type);
      shape.count = ints / 2;
      for (int i = 0; i < ints; ++i) places[i] = i;
      break;
    case 1:
      MPI_Type_vector(ints / 3, 3, 5, MPI_INT, &shape.type);
      for (int i = 0; i < ints; ++i) places[i] = i / 3 * 5 + i % 3;
      break;
    case 2:
      MPI_Type_create_resized(MPI_INT, -unit, 3 * unit, &shape.type);
      shape.count = ints;
      for (int i = 0; i < ints; ++i) places[i] = 3 * i;
      break;
    case 3: {  // Backwards.
      const MPI_Aint last = (ints - 1) * unit;
      MPI_Type_create_hvector(ints, 1, -unit, MPI_INT, &inner);
      MPI_Type_create_hindexed_block(1, 1, &last, inner, &shape.type);
      for (int i = 0; i < ints; ++i) places[i] = ints - 1 - i;
      break;
    }
    case 4:  // The columns of a matrix with six rows, which interleave.
      MPI_Type_vector(6, 1, ints / 6, MPI_INT, &inner);
      MPI_Type_create_resized(inner, 0, unit, &shape.type);
      shape.count = ints / 6;
      for (int i = 0; i < ints; ++i) places[i] = i % 6 * (ints / 6) + i / 6;
      break;
    case 5:
      MPI_Type_create_subarray(3, (int[]){3, 4, ints / 6 + 1}, (int[]){2, 3, ints / 6},
                               (int[]){1, 0, 1}, MPI_ORDER_C, MPI_INT, &shape.type);
      for (int i = 0; i < ints; ++i) {
        const int row = i / (ints / 6);
        places[i] = ((row / 3 + 1) * 4 + row % 3) * (ints / 6 + 1) + 1 + i % (ints / 6);
      }
      break;
    case 6:  // Out of order, with an empty block, and starting at its lower bound of one.
      MPI_Type_indexed(3, (int[]){2, 0, 1}, (int[]){4, 2, 1}, MPI_INT, &shape.type);
      shape.count = ints / 3;
      for (int i = 0; i < ints; ++i) places[i] = i / 3 * 5 + (int[]){4, 5, 1}[i % 3];
      break;
    default:  // No gaps, but not at the start of the buffer.
      MPI_Type_create_struct(1, &ints, (MPI_Aint[]){5 * unit}, (MPI_Datatype[]){MPI_INT},
                             &shape.type);
      for (int i = 0; i < ints; ++i) places[i] = 5 + i;
  }
  if (inner != MPI_DATATYPE_NULL) MPI_Type_free(&inner);
  MPI_Type_commit(&shape.type);
  return shape;
}

/// A buffer in which the first `filled` ints of the shape hold `rank`'s values.
static int* create_buffer(const Shape* shape, int ints, int filled, int rank) {
  int* buffer = allocate(4L * ints, sizeof(int));
  for (int i = 0; i < filled; ++i) buffer[shape->places[i]] = 1 + i + 1000000 * (rank % 1000);
  return buffer;
}

/// Also frees the buffer.
static void check_buffer(int* buffer, const Shape* shape, int ints, int filled) {
  int* expected = create_buffer(shape, ints, filled, previous_rank);
  for (int i = 0; i < 4 * ints; ++i) CHECK_EQ(buffer[i], expected[i]);
  free(expected);
  free(buffer);
}

/// Frees both datatypes while they are in use.
static void transfer(int send_shape, int receive_shape, int sent, int room, bool expected) {
  NOTE("shape %d to %d, %d ints into %d, expected %d", send_shape, receive_shape, sent, room,
       expected);
  Shape from = create_shape(send_shape, sent);
  Shape to = create_shape(receive_shape, room);
  int* out = create_buffer(&from, sent, sent, my_rank);
  int* in = create_buffer(&to, room, 0, 0);
  MPI_Request requests[2];
  if (expected) {
    MPI_Irecv(in, to.count, to.type, previous_rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Type_free(&to.type);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Isend(out, from.count, from.type, next_rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Type_free(&from.type);
  if (!expected) {
    MPI_Probe(previous_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(in, to.count, to.type, previous_rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Type_free(&to.type);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  check_buffer(in, &to, room, sent);
  free(out);
  free(from.places);
  free(to.places);
}

static int long_length(void) { return 6 * (20000 / (world_size + 1) + 701); }

TEST_CASE("any layout can be received as any other, though freed while in use") {
  for (int from = 0; from < shape_count; ++from) {
    for (int to = 0; to < shape_count; ++to) {
      transfer(from, to, 12, 12, false);
      transfer(from, to, 606, 606, true);
      transfer(from, to, long_length(), long_length(), (from + to) % 2 == 0);
    }
  }
}

TEST_CASE("a short message fills only the start of a layout") {
  for (int to = 0; to < shape_count; ++to) {
    transfer(0, to, 6, 24, to % 2 == 0);
    transfer(1, to, long_length() - 66, long_length(), to % 2 == 1);
  }
}

TEST_CASE("persistent, buffered and replacing calls take layouts too") {
  const int ints = long_length();
  const int attached_size = ints * (int)sizeof(int) + 2 * MPI_BSEND_OVERHEAD;
  for (int which = 0; which < shape_count; ++which) {
    NOTE("shape %d", which);
    Shape shape = create_shape(which, ints);
    int* out = create_buffer(&shape, ints, ints, my_rank);
    int* in = create_buffer(&shape, ints, 0, 0);
    MPI_Request requests[2];
    void* attached = allocate(attached_size, 1);
    MPI_Buffer_attach(attached, attached_size);
    MPI_Bsend_init(out, shape.count, shape.type, next_rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv_init(in, shape.count, shape.type, previous_rank, 0, MPI_COMM_WORLD, &requests[1]);

    int* replaced = create_buffer(&shape, ints, ints, my_rank);
    MPI_Sendrecv_replace(replaced, shape.count, shape.type, next_rank, 1, previous_rank, 1,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_buffer(replaced, &shape, ints, ints);

    MPI_Type_free(&shape.type);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    check_buffer(in, &shape, ints, ints);
    for (int i = 0; i < 2; ++i) MPI_Request_free(&requests[i]);
    MPI_Buffer_detach(&attached, (int[]){0});
    free(attached);
    free(out);
    free(shape.places);
  }
}

TEST_CASE("a packed message can be received as a layout, and a layout as packed") {
  enum { ints = 60 };
  char packed[4 * ints * sizeof(int)];
  for (int which = 0; which < shape_count; ++which) {
    NOTE("shape %d", which);
    Shape shape = create_shape(which, ints);
    int* out = create_buffer(&shape, ints, ints, my_rank);
    int* in = create_buffer(&shape, ints, 0, 0);
    int position = 0;
    MPI_Pack(out, shape.count, shape.type, packed, sizeof packed, &position, MPI_COMM_WORLD);
    MPI_Sendrecv(packed, position, MPI_PACKED, next_rank, 0, in, shape.count, shape.type,
                 previous_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_buffer(in, &shape, ints, ints);

    MPI_Status status;
    in = create_buffer(&shape, ints, 0, 0);
    MPI_Sendrecv(out, shape.count, shape.type, next_rank, 0, packed, sizeof packed, MPI_PACKED,
                 previous_rank, 0, MPI_COMM_WORLD, &status);
    position = 0;
    MPI_Unpack(packed, sizeof packed, &position, in, shape.count, shape.type, MPI_COMM_WORLD);
    CHECK_EQ(count_of(&status, MPI_PACKED), position);
    check_buffer(in, &shape, ints, ints);
    MPI_Type_free(&shape.type);
    free(out);
    free(shape.places);
  }
}

TEST_CASE("a collective outlives its datatype") {
  const int ints = long_length();
  Shape shape = create_shape(my_rank % shape_count, ints);
  int* buffer = create_buffer(&shape, ints, my_rank == 0 ? ints : 0, 0);
  MPI_Request request;
  if (my_rank == 0) compute_for(0.001);
  MPI_Ibcast(buffer, shape.count, shape.type, 0, MPI_COMM_WORLD, &request);
  MPI_Type_free(&shape.type);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int i = 0; i < ints; ++i) CHECK_EQ(buffer[shape.places[i]], 1 + i);
  free(buffer);
  free(shape.places);
}

typedef struct {
  char letter;
  double number;
  short pair[2];
} Record;

static MPI_Datatype record_type_at(const MPI_Aint* addresses) {
  MPI_Datatype type;
  MPI_Type_create_struct(3, (int[]){1, 1, 2}, addresses,
                         (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &type);
  MPI_Type_commit(&type);
  return type;
}

static MPI_Datatype record_type(void) {
  return record_type_at(
      (MPI_Aint[]){offsetof(Record, letter), offsetof(Record, number), offsetof(Record, pair)});
}

static Record record_of(int rank, int index) {
  return (Record){(char)('a' + index % 26), rank + index / 4.0, {(short)rank, (short)-index}};
}

static void check_record(Record record, int rank, int index) {
  const Record expected = record_of(rank, index);
  CHECK_EQ(record.letter, expected.letter);
  CHECK(record.number == expected.number);
  CHECK_EQ(record.pair[0], expected.pair[0]);
  CHECK_EQ(record.pair[1], expected.pair[1]);
}

TEST_CASE("an array of padded structs arrives field by field") {
  enum { count = 5000 };
  static Record records[count];
  MPI_Datatype type = record_type();
  for (int i = 0; i < count; ++i) records[i] = record_of(my_rank, i);
  MPI_Status status;
  MPI_Sendrecv_replace(records, count, type, next_rank, 0, previous_rank, 0, MPI_COMM_WORLD,
                       &status);
  CHECK_STATUS(status, previous_rank, 0, type, count);
  int elements = 0;
  MPI_Get_elements(&status, type, &elements);
  CHECK_EQ(elements, 4L * count);
  for (int i = 0; i < count; ++i) check_record(records[i], previous_rank, i);
  MPI_Type_free(&type);
}

TEST_CASE("MPI_BOTTOM reaches the stack, the heap and a global in one message") {
  static char letter;
  double* number = allocate(1, sizeof(double));
  short pair[2] = {0, 0};
  MPI_Aint addresses[3];
  MPI_Get_address(&letter, &addresses[0]);
  MPI_Get_address(number, &addresses[1]);
  MPI_Get_address(pair, &addresses[2]);
  MPI_Datatype absolute = record_type_at(addresses);
  MPI_Datatype relative = record_type();

  Record record = record_of(my_rank, 3);
  MPI_Sendrecv(&record, 1, relative, next_rank, 0, MPI_BOTTOM, 1, absolute, previous_rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check_record((Record){letter, *number, {pair[0], pair[1]}}, previous_rank, 3);
  MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD);
  MPI_Sendrecv(MPI_BOTTOM, 1, absolute, next_rank, 0, &record, 1, relative, previous_rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  check_record(record, world_size - 1, 3);
  MPI_Type_free(&absolute);
  MPI_Type_free(&relative);
  free(number);
}

TEST_CASE("a datatype of no size makes an empty message") {
  MPI_Datatype empty;
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_commit(&empty);
  int value = 7;
  MPI_Status status;
  MPI_Sendrecv(&my_rank, 5, empty, next_rank, 0, &value, 3, empty, previous_rank, 0, MPI_COMM_WORLD,
               &status);
  CHECK_STATUS(status, previous_rank, 0, empty, 0);
  CHECK_EQ(value, 7);
  MPI_Type_free(&empty);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

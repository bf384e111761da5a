// The predefined operators across ranks, on each kind of type, and the life of a user's operator.
#include <complex.h>

#include "harness.h"

enum { count = 37 };  // Longer than a vector register, with a remainder.

enum { max, min, sum, prod, land, lor, lxor, band, bor, bxor };
static const char* const operator_names[] = {"max", "min",  "sum",  "prod", "land",
                                             "lor", "lxor", "band", "bor",  "bxor"};

static MPI_Op operator_handle(int op) {
  return (MPI_Op[]){MPI_MAX, MPI_MIN,  MPI_SUM,  MPI_PROD, MPI_LAND,
                    MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR,  MPI_BXOR}[op];
}

static long long apply(int op, long long a, long long b) {
  switch (op) {
    case max: return a > b ? a : b;
    case min: return a < b ? a : b;
    case sum: return a + b;
    case prod: return a * b;
    case land: return a && b;
    case lor: return a || b;
    case lxor: return !a != !b;
    case band: return a & b;
    case bor: return a | b;
    default: return a ^ b;
  }
}

/// Every type holds a few values as integers would, so one model serves them all.
typedef struct {
  const char* name;
  MPI_Datatype handle;
  bool is_signed;
  int first_op;
  int last_op;
  void (*store)(void* buffer, int index, long long value);
  long long (*load)(const void* buffer, int index);
} Type;

#define TYPES(X)                                                                      \
  X(signed char, signed_char, MPI_SIGNED_CHAR, true, max, bxor)                       \
  X(unsigned char, unsigned_char, MPI_UNSIGNED_CHAR, false, max, bxor)                \
  X(short, short, MPI_SHORT, true, max, bxor)                                         \
  X(unsigned short, unsigned_short, MPI_UNSIGNED_SHORT, false, max, bxor)             \
  X(int, int, MPI_INT, true, max, bxor)                                               \
  X(unsigned, unsigned, MPI_UNSIGNED, false, max, bxor)                               \
  X(long, long, MPI_LONG, true, max, bxor)                                            \
  X(unsigned long, unsigned_long, MPI_UNSIGNED_LONG, false, max, bxor)                \
  X(long long, long_long, MPI_LONG_LONG, true, max, bxor)                             \
  X(unsigned long long, unsigned_long_long, MPI_UNSIGNED_LONG_LONG, false, max, bxor) \
  X(int8_t, int8_t, MPI_INT8_T, true, max, bxor)                                      \
  X(uint16_t, uint16_t, MPI_UINT16_T, false, max, bxor)                               \
  X(int32_t, int32_t, MPI_INT32_T, true, max, bxor)                                   \
  X(uint64_t, uint64_t, MPI_UINT64_T, false, max, bxor)                               \
  X(MPI_Aint, aint, MPI_AINT, true, max, prod)                                        \
  X(MPI_Count, count, MPI_COUNT, true, max, prod)                                     \
  X(float, float, MPI_FLOAT, true, max, prod)                                         \
  X(double, double, MPI_DOUBLE, true, max, prod)                                      \
  X(long double, long_double, MPI_LONG_DOUBLE, true, max, prod)                       \
  X(bool, c_bool, MPI_C_BOOL, false, land, lxor)                                      \
  X(unsigned char, byte, MPI_BYTE, false, band, bxor)

#define DEFINE_ACCESS(T, name, handle, is_signed, first_op, last_op)   \
  static void store_##name(void* buffer, int index, long long value) { \
    ((T*)buffer)[index] = (T)value;                                    \
  }                                                                    \
  static long long load_##name(const void* buffer, int index) {        \
    return (long long)((const T*)buffer)[index];                       \
  }
TYPES(DEFINE_ACCESS)
#define DESCRIBE(T, name, handle, is_signed, first_op, last_op) \
  {#handle, handle, is_signed, first_op, last_op, store_##name, load_##name},

/// Most ranks give the operator's identity, so that results stay small and telling.
static long long contribution(const Type* type, int op, int rank, int index) {
  uint64_t state = seed_of(rank, index);
  if (op > min && (rank + index) % world_size >= 4) {
    return op == prod || op == land ? 1 : op == band ? 3 : 0;
  }
  return random_below(&state, 4) - (type->is_signed ? 2 : 0);
}

TEST_CASE("each predefined operator works on each type that it is defined for") {
  const Type types[] = {TYPES(DESCRIBE)};
  long double out[count];
  long double in[count];
  for (const Type* type = types; type < types + LENGTH(types); ++type) {
    for (int op = type->first_op; op <= type->last_op; ++op) {
      NOTE("%s on %s", operator_names[op], type->name);
      for (int i = 0; i < count; ++i) type->store(out, i, contribution(type, op, my_rank, i));
      MPI_Allreduce(out, in, count, type->handle, operator_handle(op), MPI_COMM_WORLD);
      for (int i = 0; i < count; ++i) {
        long long expected = contribution(type, op, 0, i);
        for (int rank = 1; rank < world_size; ++rank) {
          expected = apply(op, expected, contribution(type, op, rank, i));
        }
        if (op >= land && op <= lxor) {
          CHECK_EQ(type->load(in, i) != 0, expected != 0);
        } else {
          CHECK_EQ(type->load(in, i), expected);
        }
      }
    }
  }
}

TEST_CASE("unsigned values with the top bit set are large, and 64-bit sums keep every bit") {
  const uint64_t top = UINT64_C(1) << 63U;
  uint64_t largest = my_rank == world_size / 2 ? top : 1;
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
  CHECK(largest == top);
  int64_t total = my_rank == 0 ? INT64_C(1) << 60U : 1;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK_EQ(total, (INT64_C(1) << 60U) + world_size - 1);
}

TEST_CASE("complex numbers add and multiply") {
  float complex total = 1.0F - 2.0F * I;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_C_FLOAT_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
  CHECK(total == (float)world_size * (1.0F - 2.0F * I));
  double complex product = I;
  MPI_Allreduce(MPI_IN_PLACE, &product, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  const double complex powers[] = {1, I, -1, -I};
  CHECK(product == powers[world_size % 4]);
}

/// Many ranks tie, and locations fall as ranks rise, so ties must go by location and not by rank.
static int located_value(int rank, int index) { return (rank + index) % 3 - 1; }

static int best_rank(int sign, int index) {
  int best = 0;
  for (int rank = 1; rank < world_size; ++rank) {
    if (sign * located_value(rank, index) >= sign * located_value(best, index)) best = rank;
  }
  return best;
}

#define CHECK_LOCATIONS(T, handle)                                                        \
  for (int sign = -1; sign <= 1; sign += 2) {                                             \
    NOTE("%s, sign %d", #handle, sign);                                                   \
    struct {                                                                              \
      T value;                                                                            \
      int location;                                                                       \
    } pairs[count];                                                                       \
    for (int i = 0; i < count; ++i) {                                                     \
      pairs[i].value = (T)located_value(my_rank, i);                                      \
      pairs[i].location = i - my_rank;                                                    \
    }                                                                                     \
    MPI_Allreduce(MPI_IN_PLACE, pairs, count, handle, sign < 0 ? MPI_MINLOC : MPI_MAXLOC, \
                  MPI_COMM_WORLD);                                                        \
    for (int i = 0; i < count; ++i) {                                                     \
      CHECK_EQ((int)pairs[i].value, located_value(best_rank(sign, i), i));                \
      CHECK_EQ(pairs[i].location, i - best_rank(sign, i));                                \
    }                                                                                     \
  }

TEST_CASE("MPI_MINLOC and MPI_MAXLOC on integers give the lowest location among ties"){
    CHECK_LOCATIONS(short, MPI_SHORT_INT) CHECK_LOCATIONS(int, MPI_2INT)
        CHECK_LOCATIONS(long, MPI_LONG_INT)}

TEST_CASE("MPI_MINLOC and MPI_MAXLOC on floating point give the lowest location among ties") {
  CHECK_LOCATIONS(float, MPI_FLOAT_INT)
  CHECK_LOCATIONS(double, MPI_DOUBLE_INT)
  CHECK_LOCATIONS(long double, MPI_LONG_DOUBLE_INT)
}

static void keep_left(void* from, void* into, int* length, MPI_Datatype* type) {
  CHECK(*type == MPI_INT);
  memcpy(into, from, *length * sizeof(int));
}

static void keep_right(void* from, void* into, int* length, MPI_Datatype* type) {
  CHECK(from != into || *length == 0);
  CHECK(*type == MPI_INT);
}

TEST_CASE("an operator is each rank's own object, and outlives its handle") {
  // Ranks create the two in different orders, so equal handles need not mean equal operators.
  MPI_User_function* const functions[] = {keep_left, keep_right};
  MPI_Op ops[2];
  for (int i = 0; i < 2; ++i)
    MPI_Op_create(functions[(i + my_rank) % 2], 0, &ops[(i + my_rank) % 2]);
  int results[2] = {-1, -1};
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i) {
    MPI_Iallreduce(&my_rank, &results[i], 1, MPI_INT, ops[i], MPI_COMM_WORLD, &requests[i]);
    MPI_Op_free(&ops[i]);
    CHECK(ops[i] == MPI_OP_NULL);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  CHECK_EQ(results[0], 0);
  CHECK_EQ(results[1], world_size - 1);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

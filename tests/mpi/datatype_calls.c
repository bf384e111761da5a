// The datatype and operator calls that involve no other rank: decoding, names, selection, packing.

#include "harness.h"

/// Runs a call that must fail, whether it names a communicator or not.
#define CHECK_REFUSED(call)                                        \
  do {                                                             \
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);     \
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);    \
    CHECK((call) != MPI_SUCCESS);                                  \
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);  \
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL); \
  } while (0)

/// Checks the envelope and contents of a type over MPI_INT, then frees it.
static void check_decoding(MPI_Datatype type, int combiner, const int* integers, int integer_count,
                           const MPI_Aint* addresses, int address_count) {
  NOTE("combiner %d", combiner);
  int envelope[4];
  MPI_Type_get_envelope(type, &envelope[0], &envelope[1], &envelope[2], &envelope[3]);
  CHECK_EQ(envelope[0], integer_count);
  CHECK_EQ(envelope[1], address_count);
  CHECK_EQ(envelope[2], 1);
  CHECK_EQ(envelope[3], combiner);
  int found_integers[16];
  MPI_Aint found_addresses[4];
  MPI_Datatype old = MPI_DATATYPE_NULL;
  MPI_Type_get_contents(type, integer_count, address_count, 1, found_integers, found_addresses,
                        &old);
  for (int i = 0; i < integer_count; ++i) CHECK_EQ(found_integers[i], integers[i]);
  for (int i = 0; i < address_count; ++i) CHECK_EQ(found_addresses[i], addresses[i]);
  CHECK(old == MPI_INT);
  MPI_Type_free(&type);
  CHECK(type == MPI_DATATYPE_NULL);
}

TEST_CASE("every constructor's arguments can be read back") {
  const int n[] = {2, 3, 4, 9, 0};
  const MPI_Aint at[] = {-40, 64};
  MPI_Datatype type;
  MPI_Type_dup(MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_DUP, n, 0, at, 0);
  MPI_Type_contiguous(n[0], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_CONTIGUOUS, n, 1, at, 0);
  MPI_Type_vector(n[0], n[1], n[2], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_VECTOR, n, 3, at, 0);
  MPI_Type_create_hvector(n[0], n[1], at[0], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_HVECTOR, n, 2, at, 1);
  MPI_Type_indexed(n[0], &n[1], &n[3], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_INDEXED, n, 5, at, 0);
  MPI_Type_create_hindexed(n[0], &n[1], at, MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_HINDEXED, n, 3, at, 2);
  MPI_Type_create_indexed_block(n[0], n[1], &n[2], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_INDEXED_BLOCK, n, 4, at, 0);
  MPI_Type_create_hindexed_block(n[0], n[1], at, MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_HINDEXED_BLOCK, n, 2, at, 2);
  MPI_Type_create_resized(MPI_INT, at[0], at[1], &type);
  check_decoding(type, MPI_COMBINER_RESIZED, n, 0, at, 2);

  const int block[] = {1, 5};
  MPI_Type_create_struct(1, &block[1], at, (MPI_Datatype[]){MPI_INT}, &type);
  check_decoding(type, MPI_COMBINER_STRUCT, block, 2, at, 1);
  const int sub[] = {2, 8, 9, 3, 4, 1, 2, MPI_ORDER_FORTRAN};
  MPI_Type_create_subarray(2, &sub[1], &sub[3], &sub[5], sub[7], MPI_INT, &type);
  check_decoding(type, MPI_COMBINER_SUBARRAY, sub, LENGTH(sub), at, 0);
  const int share[] = {3, 1, 1, 20, MPI_DISTRIBUTE_CYCLIC, 2, 3, MPI_ORDER_C};
  MPI_Type_create_darray(3, 1, 1, &share[3], &share[4], &share[5], &share[6], share[7], MPI_INT,
                         &type);
  check_decoding(type, MPI_COMBINER_DARRAY, share, LENGTH(share), at, 0);
}

TEST_CASE("a part that was freed comes back from its whole with a new handle") {
  MPI_Datatype part;
  MPI_Datatype whole;
  MPI_Type_vector(2, 3, 4, MPI_INT, &part);
  MPI_Type_contiguous(5, part, &whole);
  MPI_Type_free(&part);
  int count = 0;
  MPI_Aint unused = 0;
  MPI_Type_get_contents(whole, 1, 0, 1, &count, &unused, &part);
  MPI_Type_free(&whole);
  check_decoding(part, MPI_COMBINER_VECTOR, (int[]){2, 3, 4}, 3, &unused, 0);
}

#if MPI_VERSION >= 4
TEST_CASE("a type made with large counts keeps them, and has no int size") {
  const MPI_Count count = 5000000000;
  MPI_Datatype type;
  MPI_Type_vector_c(count, 1, 2, MPI_INT, &type);
  int size = 0;
  MPI_Type_size(type, &size);
  CHECK_EQ(size, MPI_UNDEFINED);
  MPI_Count numbers[4];
  MPI_Type_get_extent_c(type, &numbers[0], &numbers[1]);
  CHECK_EQ(numbers[1], (2 * count - 1) * 4);
  int combiner = 0;
  MPI_Type_get_envelope_c(type, &numbers[0], &numbers[1], &numbers[2], &numbers[3], &combiner);
  CHECK(numbers[0] == 0 && numbers[1] == 0 && numbers[2] == 3 && numbers[3] == 1);
  MPI_Datatype old;
  MPI_Type_get_contents_c(type, 0, 0, 3, 1, NULL, NULL, numbers, &old);
  CHECK(numbers[0] == count && numbers[1] == 1 && numbers[2] == 2 && old == MPI_INT);
  CHECK_REFUSED(MPI_Type_get_envelope(type, &size, &size, &size, &combiner));
  MPI_Type_free(&type);
}
#endif

static bool is_named(MPI_Datatype type, const char* expected) {
  char name[MPI_MAX_OBJECT_NAME];
  int length = -1;
  MPI_Type_get_name(type, name, &length);
  return strcmp(name, expected) == 0 && length == (int)strlen(expected);
}

TEST_CASE("a datatype with two names gives the older one") {
  CHECK(is_named(MPI_LONG_LONG, "MPI_LONG_LONG_INT"));
  CHECK(is_named(MPI_C_FLOAT_COMPLEX, "MPI_C_COMPLEX"));
}

TEST_CASE("a name belongs to one rank and dies with its handle") {
  if (my_rank == 0) MPI_Type_set_name(MPI_FLOAT, "single");
  MPI_Barrier(MPI_COMM_WORLD);
  CHECK(is_named(MPI_FLOAT, my_rank == 0 ? "single" : "MPI_FLOAT"));
  for (int round = 0; round < 2; ++round) {
    MPI_Datatype type;
    MPI_Type_contiguous(3, MPI_INT, &type);
    CHECK(is_named(type, ""));
    MPI_Type_set_name(type, "triple");
    CHECK(is_named(type, "triple"));
    MPI_Type_free(&type);
  }
}

static int size_of(MPI_Datatype type) {
  int size = -1;
  MPI_Type_size(type, &size);
  return size;
}

TEST_CASE("Fortran types are found by size and by precision") {
  MPI_Datatype type;
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
  CHECK_EQ(size_of(type), 16);
  CHECK_REFUSED(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &type));
  MPI_Type_create_f90_integer(10, &type);
  CHECK_EQ(size_of(type), 8);

  MPI_Datatype again;
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  CHECK(again == type);
  int envelope[4];
  MPI_Type_get_envelope(type, &envelope[0], &envelope[1], &envelope[2], &envelope[3]);
  CHECK(envelope[0] == 2 && envelope[2] == 0 && envelope[3] == MPI_COMBINER_F90_REAL);
  double sum = 1.5;
  MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
  CHECK(sum == 3.5);
}

#if MPI_VERSION >= 5
TEST_CASE("a pair type is found from its parts") {
  MPI_Datatype pair;
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
  CHECK(pair == MPI_DOUBLE_INT);
}
#endif

TEST_CASE("a status counts whole types and basic elements") {
  MPI_Datatype triple;
  MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  MPI_Status status;
  for (int elements = 0; elements < 8; ++elements) {
    MPI_Status_set_elements(&status, MPI_INT, elements);
    CHECK_EQ(count_of(&status, triple), elements % 3 == 0 ? elements / 3 : MPI_UNDEFINED);
    int found = -1;
    MPI_Get_elements(&status, triple, &found);
    CHECK_EQ(found, elements);
  }
  MPI_Type_free(&triple);
}

TEST_CASE("packing stops at the end of the buffer") {
  const int data[] = {1, 2, 3};
  char packed[4 * sizeof(int)];
  int position = 0;
  MPI_Pack(data, 3, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD);
  // MPICH 4 packs what fits and reports success.
  if (!library_is("MPICH")) {
    CHECK_REFUSED(MPI_Pack(data, 2, MPI_INT, packed, sizeof packed, &position, MPI_COMM_WORLD));
  }
  CHECK_EQ(position, sizeof data);
  int last = 0;
  position = 2 * sizeof(int);
  MPI_Unpack(packed, sizeof data, &position, &last, 1, MPI_INT, MPI_COMM_WORLD);
  CHECK_EQ(last, 3);
}

TEST_CASE("constructors refuse bad arguments") {
  MPI_Datatype type = MPI_INT;
  CHECK_REFUSED(MPI_Type_free(&type));
  CHECK_REFUSED(MPI_Type_contiguous(-1, MPI_INT, &type));
  CHECK_REFUSED(MPI_Type_vector(1, 1, 1, MPI_DATATYPE_NULL, &type));
  CHECK_REFUSED(MPI_Type_indexed(1, (int[]){-1}, (int[]){0}, MPI_INT, &type));
  CHECK_REFUSED(MPI_Type_indexed(1, NULL, (int[]){0}, MPI_INT, &type));
}

static void append_digits(void* in, void* in_out, int* length, MPI_Datatype* type) {
  CHECK_EQ(size_of(*type), sizeof(int));
  for (int i = 0; i < *length; ++i) ((int*)in_out)[i] += 10 * ((int*)in)[i];
}

TEST_CASE("a local reduction puts its input on the left") {
  MPI_Op op;
  MPI_Op_create(append_digits, 0, &op);
  int digits[] = {3, 4};
  MPI_Reduce_local((int[]){1, 2}, digits, 2, MPI_INT, op);
  CHECK(digits[0] == 13 && digits[1] == 24);
  int commutes = -1;
  MPI_Op_commutative(op, &commutes);
  CHECK_EQ(commutes, 0);
  MPI_Op_commutative(MPI_SUM, &commutes);
  CHECK_EQ(commutes, 1);
  MPI_Op_free(&op);
  CHECK(op == MPI_OP_NULL);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

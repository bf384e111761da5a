// What MPI 3.0 removed, but programs written for MPI-1 still call.
#include "harness.h"

TEST_CASE("the old datatype constructors describe a struct") {
  struct {
    char letter;
    double numbers[2];
  } record = {0};
  const int lengths[] = {1, 2};
  const MPI_Datatype types[] = {MPI_CHAR, MPI_DOUBLE};
  MPI_Aint places[2];
  MPI_Address(&record.letter, &places[0]);
  MPI_Address(record.numbers, &places[1]);
  MPI_Datatype one = MPI_DATATYPE_NULL;
  MPI_Datatype spread = MPI_DATATYPE_NULL;
  MPI_Type_struct(2, lengths, places, types, &one);
  MPI_Type_hvector(2, 1, 80, one, &spread);

  MPI_Aint value = 0;
  MPI_Type_extent(one, &value);
  CHECK_EQ(value, sizeof record);
  MPI_Type_lb(spread, &value);
  CHECK_EQ(value, places[0]);
  MPI_Type_ub(spread, &value);
  CHECK_EQ(value, places[0] + 80 + sizeof record);
  MPI_Type_free(&one);
  MPI_Type_free(&spread);
}

static MPI_Datatype pair_of(MPI_Datatype first, MPI_Aint first_place, MPI_Datatype second,
                            MPI_Aint second_place) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){first_place, second_place},
                  (MPI_Datatype[]){first, second}, &type);
  return type;
}

/// Frees the type.
static void check_bounds(MPI_Datatype type, MPI_Aint lower, MPI_Aint upper) {
  MPI_Aint value = 0;
  MPI_Type_lb(type, &value);
  CHECK_EQ(value, lower);
  MPI_Type_ub(type, &value);
  CHECK_EQ(value, upper);
  MPI_Type_free(&type);
}

TEST_CASE("MPI_LB and MPI_UB each fix one bound, in every type made from theirs") {
  check_bounds(pair_of(MPI_INT, 4, MPI_UB, 6), 4, 6);
  check_bounds(pair_of(MPI_LB, -3, MPI_INT, 0), -3, 5);  // Padded to whole ints.
  MPI_Datatype capped = pair_of(MPI_INT, 0, MPI_UB, 10);
  check_bounds(pair_of(capped, 0, MPI_INT, 40), 0, 10);
  check_bounds(pair_of(capped, 0, MPI_INT, -8), -8, 10);
  check_bounds(pair_of(MPI_LB, 2, capped, 0), 2, 10);
  check_bounds(pair_of(capped, 0, capped, 100), 0, 110);
  MPI_Type_free(&capped);
}

TEST_CASE("MPI_UB sets the stride of elements, and is neither sent nor counted") {
  MPI_Datatype every_third = pair_of(MPI_INT, 0, MPI_UB, 3 * sizeof(int));
  MPI_Type_commit(&every_third);
  const int sent[] = {1, 2, 3};
  int received[7] = {0};
  MPI_Status status;
  MPI_Sendrecv(sent, 3, MPI_INT, next_rank, 0, received, 3, every_third, previous_rank, 0,
               MPI_COMM_WORLD, &status);
  CHECK(memcmp(received, (int[]){1, 0, 0, 2, 0, 0, 3}, sizeof received) == 0);
  int elements = 0;
  MPI_Get_elements(&status, every_third, &elements);
  CHECK_EQ(elements, 3);

  int integers[3];
  MPI_Aint places[2];
  MPI_Datatype types[2];
  MPI_Type_get_contents(every_third, 3, 2, 2, integers, places, types);
  CHECK(types[1] == MPI_UB);
  MPI_Type_free(&every_third);
}

TEST_CASE("the old names reach error handlers and predefined attributes") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Errhandler_set(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Errhandler_get(MPI_COMM_SELF, &handler);
  CHECK(handler == MPI_ERRORS_RETURN);

  int* size = NULL;
  int found = 0;
  MPI_Attr_get(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &size, &found);
  CHECK(found && *size == world_size);
}

int main(int argc, char** argv) { return run_program(argc, argv); }

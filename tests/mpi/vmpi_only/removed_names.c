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

#include "api/table/table.hpp"

#include <doctest/doctest.h>

#include <string>

#include "api/table/outputs.hpp"

namespace vmpi::table {
namespace {

Table rows(const std::string& text) { return parse("[Chapter]\n" + text); }

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("a marked count gives a large-count twin, and one handler serves both") {
  const Table table =
      rows("yes Spread(int|Count count, const int|Aint places[],\n    int|Count* size) fast\n");
  REQUIRE(table.size() == 2);
  CHECK(contains(prototypes(table), "int MPI_Spread(int count, const int* places, int* size);"));
  CHECK(contains(prototypes(table),
                 "int PMPI_Spread_c(MPI_Count count, const MPI_Aint* places, MPI_Count* size);"));
  CHECK(contains(handlers_header(table),
                 "int spread(Call& call, MPI_Count count, Counts places, CountOut size);"));
  CHECK_FALSE(contains(handlers_header(table), "spread_c("));
}

TEST_CASE("errors go to the first communicator that the caller passes in") {
  CHECK(contains(thunks(rows("yes A(Comm* made, Comm old)")), "Function::a, old,"));
  CHECK(contains(thunks(rows("yes A(inout Comm* comm)")), "comm ? *comm : MPI_COMM_SELF,"));
  CHECK(contains(thunks(rows("yes A(Comm* made)")), "Function::a, MPI_COMM_SELF,"));
}

TEST_CASE("another name for a handler reports errors under its own name") {
  const Table table = rows("yes New(int x)\nyes Old(int x) as=New\n");
  CHECK(table[1].handler == "new");
  CHECK(contains(thunks(table), "Function::old,"));
}

TEST_CASE("the support page gives each function's level and caveat") {
  const std::string page = support_page(rows("yes A(int|Count n) \"Only\n   once.\"\nno B()\n"));
  CHECK(contains(page, "| Chapter | 2 of 3 |"));
  CHECK(contains(page, "**Implemented:** `MPI_A[_c]`."));
  CHECK(contains(page, "**Not implemented:** `MPI_B`."));
  CHECK(contains(page, "- `MPI_A`: Only once."));
}

TEST_CASE("an extension gets a stub and an entry under its own prefix, and stays out of mpi.h") {
  const Table table = rows("yes VMPI_Go(Comm comm)\n");
  CHECK(contains(stub_functions(table), "int PVMPI_Go(MPI_Comm comm)"));
  CHECK(contains(stub_functions(table), "WEAK_ALIAS(VMPI_Go)"));
  CHECK(contains(handlers_header(table), "int go(Call& call, MPI_Comm comm)"));
  CHECK(contains(thunks(table), "\"VMPI_Go\""));
  CHECK(prototypes(table).empty());
}

TEST_CASE("a bad row is refused with its line and the cause") {
  CHECK_THROWS_WITH(rows("maybe A()"), "2: unknown level 'maybe': use yes, stub, both or no");
  CHECK_THROWS_WITH(rows("yes A(int x,\n  int y)\nyes B() quick"), "4: unknown flag 'quick'");
  CHECK_THROWS_WITH(rows("yes A(long x)"), "2: unknown type 'long'");
  CHECK_THROWS_WITH(rows("yes A(int x int y)"), "2: expected ',' before 'int y)'");
  CHECK_THROWS_WITH(rows("yes A(int)"), "2: expected a parameter's name before ')'");
  CHECK_THROWS_WITH(rows("yes A() \"open"), "2: no closing '\"'");
  CHECK_THROWS_WITH(rows("yes A(int|Count n)\nno A_c()"), "3: A_c is in the table already");
  CHECK_THROWS_WITH(rows("yes A() as=B"), "2: no earlier row is named B");
  CHECK_THROWS_WITH(rows("no A()\nyes B() as=A"), "3: B must have the level and parameters of A");
  CHECK_THROWS_WITH(rows("no A() -> double"),
                    "2: A returns no error code, so it must be implemented");
  CHECK_THROWS_WITH(parse("yes A()"), "1: a row must follow a [chapter]");
}

}  // namespace
}  // namespace vmpi::table

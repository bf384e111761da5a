#include <doctest/doctest.h>

#include <string>

#include "datatypes/buffer.hpp"
#include "datatypes/model.hpp"
#include "support/error.hpp"

namespace vmpi::test {
namespace {

void check_bounds(const Model& model) {
  const Datatype& type = *model.type;
  const Numbers bytes = model.byte_displacements(1);
  REQUIRE(type.size() == std::ssize(bytes));
  REQUIRE(type.lower_bound() == model.lower);
  REQUIRE(type.extent() == model.extent());
  if (bytes.empty()) return;
  const auto [low, high] = std::ranges::minmax(bytes);
  REQUIRE(type.true_lower_bound() == low);
  REQUIRE(type.true_extent() == high - low + 1);
  const Numbers twice = model.byte_displacements(2);
  const auto gap = std::ranges::adjacent_find(twice, [](auto a, auto b) { return b != a + 1; });
  // Blocks that interleave to fill each other's gaps are not in order, so this is exact.
  REQUIRE(type.dense() == (gap == twice.end()));
}

void check_element_counts(const Model& model, std::int64_t elements) {
  std::int64_t bytes = 0;
  for (std::int64_t i = 0; i < elements; ++i) bytes += model.entries[i % model.entries.size()].size;
  REQUIRE(model.type->bytes_in(elements) == bytes);
  REQUIRE(model.type->basic_elements_in(bytes).value_or(-1) == elements);
  if (model.entries[elements % model.entries.size()].size > 1) {
    REQUIRE_FALSE(model.type->basic_elements_in(bytes + 1).has_value());
  }
}

std::string refusal(int combiner, const Numbers& arguments) {
  try {
    make(combiner, arguments, {named(MPI_DOUBLE)});
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("random types have the size, bounds and element counts of their type maps") {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    RandomTypes random(seed);
    const Model model = random.next(static_cast<int>(seed % 5));
    check_bounds(model);
    if (model.entries.empty()) continue;
    check_element_counts(model, random.between(0, 3 * std::ssize(model.entries)));
  }
}

TEST_CASE("only the handles of predefined datatypes name one") {
  CHECK(Datatype::predefined(MPI_DATATYPE_NULL) == nullptr);
  CHECK(Datatype::predefined(nullptr) == nullptr);
  CHECK(Datatype::predefined(reinterpret_cast<MPI_Datatype>(MPI_COMM_WORLD)) == nullptr);
  CHECK(Datatype::predefined(MPI_BYTE) == &Datatype::bytes());
  CHECK(std::string(named(MPI_2INT)->name()) == "MPI_2INT");
  CHECK(named(MPI_COMPLEX16)->size() == 16);
}

TEST_CASE("a pair type is laid out as the C struct") {
  struct Pair {
    long double value;
    int index;
  };
  const Type type = named(MPI_LONG_DOUBLE_INT);
  CHECK(type->size() == sizeof(long double) + sizeof(int));
  CHECK(type->extent() == sizeof(Pair));
  CHECK(type->true_extent() == offsetof(Pair, index) + sizeof(int));
  CHECK(type->element() == type.get());
}

TEST_CASE("a struct has one element type if all of its data has") {
  const std::vector types{named(MPI_CHAR), named(MPI_INT), named(MPI_INT)};
  CHECK(make(MPI_COMBINER_STRUCT, {3, 0, 1, 2, 0, 4, 12}, types)->element() == types[1].get());
  CHECK(make(MPI_COMBINER_STRUCT, {3, 1, 1, 2, 0, 4, 12}, types)->element() == nullptr);
}

TEST_CASE("layouts are normalized") {
  const Type row = make(MPI_COMBINER_VECTOR, {10, 1, 2}, {named(MPI_INT)});
  const Pattern rows = make(MPI_COMBINER_HVECTOR, {7, 1, 80}, {row})->map().pattern;
  CHECK((rows.count == 70 && rows.stride == 8 && rows.inner == nullptr));
  const Pattern regular =
      make(MPI_COMBINER_INDEXED, {4, 2, 1, 1, 2, 0, 5, 6, 10}, {named(MPI_INT)})->map().pattern;
  CHECK((regular.count == 3 && regular.stride == 20 && regular.inner == nullptr));
}

TEST_CASE("contents come back sorted by the constructor's parameter types") {
  Recipe recipe{MPI_COMBINER_HINDEXED, {2, 3, 4, 100, 200}, {}};
  CHECK(recipe.contents().integers == Numbers{2, 3, 4});
  CHECK(recipe.contents().addresses == Numbers{100, 200});
  recipe.large_counts = true;
  CHECK(recipe.contents().large_counts == recipe.arguments);
  const Recipe subarray{MPI_COMBINER_SUBARRAY, {1, 9, 4, 2, MPI_ORDER_C}, {}, true};
  CHECK(subarray.contents().integers == Numbers{1, MPI_ORDER_C});
  CHECK(subarray.contents().large_counts == Numbers{9, 4, 2});
}

TEST_CASE("bad arguments are refused by value") {
  CHECK(refusal(MPI_COMBINER_CONTIGUOUS, {-3}) == "count -3 is negative");
  CHECK(refusal(MPI_COMBINER_VECTOR, {2, -1, 4}) == "block length -1 is negative");
  CHECK(refusal(MPI_COMBINER_INDEXED, {2, 1, -5, 0, 9}) == "block 1 has the negative length -5");
  CHECK(refusal(MPI_COMBINER_SUBARRAY, {1, 9, 4, 6, MPI_ORDER_C}) ==
        "subsize 4 from start 6 does not fit in dimension 0, of size 9");
  CHECK(refusal(MPI_COMBINER_DARRAY, {4, 0, 1, 9, MPI_DISTRIBUTE_BLOCK, 2, 4, MPI_ORDER_C}) ==
        "dimension 0 has the distribution argument 2, but needs at least 3");
  CHECK(refusal(MPI_COMBINER_DARRAY, {4, 0, 1, 9, MPI_DISTRIBUTE_CYCLIC, 2, 3, MPI_ORDER_C}) ==
        "the process grid has 3 places for a group of 4");
}

TEST_CASE("sizes and bounds beyond 64 bits are refused") {
  constexpr std::int64_t huge = INT64_MAX / 4;
  for (const std::string& message : {
           refusal(MPI_COMBINER_CONTIGUOUS, {huge}),
           refusal(MPI_COMBINER_VECTOR, {2, 1, huge}),
           refusal(MPI_COMBINER_HVECTOR, {huge, 1, 0}),
           refusal(MPI_COMBINER_HINDEXED_BLOCK, {2, 1, -3 * huge, 3 * huge}),
           refusal(MPI_COMBINER_RESIZED, {INT64_MAX, 8}),
           refusal(MPI_COMBINER_SUBARRAY, {2, 1L << 31, 1L << 31, 1, 1, 0, 0, MPI_ORDER_C}),
       }) {
    CHECK(message.starts_with("the datatype is too large"));
  }
  CHECK_THROWS_AS(Buffer::of(nullptr, huge, *named(MPI_DOUBLE)), Error);
}

}  // namespace
}  // namespace vmpi::test

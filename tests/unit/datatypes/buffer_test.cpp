#include <doctest/doctest.h>

#include <array>

#include "datatypes/memory.hpp"

namespace vmpi::test {
namespace {

struct Range {
  std::int64_t offset;
  std::int64_t bytes;
};

std::array<Range, 3> ranges(RandomTypes& random, std::int64_t size) {
  const std::int64_t offset = random.between(0, size);
  const std::int64_t rest = size - offset;
  return {{{0, size},
           {offset, random.between(0, rest)},
           {offset, std::min(rest, random.between(1, 20))}}};
}

/// Small types come in long arrays, which take other loops than single elements do.
std::int64_t pick_count(RandomTypes& random, const Model& model) {
  return random.between(1, 2 + random.between(0, 1) * 6000 / (model.type->size() + 1));
}

void check_pack(Memory& memory, Range range) {
  Bytes expected(range.bytes);
  for (std::int64_t i = 0; i < range.bytes; ++i) expected[i] = memory[range.offset + i];
  Bytes packed(range.bytes);
  pack(memory.buffer(), range.offset, range.bytes, packed.data());
  REQUIRE((packed == expected));
}

void check_unpack(Memory memory, Range range) {
  const Bytes packed = noise(range.bytes, 7);
  Memory expected = memory;
  for (std::int64_t i = 0; i < range.bytes; ++i) expected[range.offset + i] = packed[i];
  unpack(packed.data(), memory.buffer(), range.offset, range.bytes);
  REQUIRE((memory.bytes() == expected.bytes()));
}

void check_copy(Memory& from, Memory to, Range range) {
  Memory expected = to;
  for (std::int64_t i = range.offset; i < range.offset + range.bytes; ++i) expected[i] = from[i];
  copy(from.buffer(), to.buffer(), range.offset, range.bytes);
  REQUIRE((to.bytes() == expected.bytes()));
}

/// Returns whether the pair could be tried.
bool check_copies(RandomTypes& random, const Model& source, const Model& target) {
  const std::int64_t count = pick_count(random, source);
  Memory from(source, count, 1);
  const Memory to(target, from.size() / (target.type->size() + 1) + 1, 2);
  if (!from.usable() || !to.usable() || to.overlaps()) return false;
  for (const Range range : ranges(random, std::min(from.size(), to.size()))) {
    check_copy(from, to, range);
  }
  return true;
}

Model byte_vector(std::int64_t count, std::int64_t block, std::int64_t stride) {
  Model model{make(MPI_COMBINER_VECTOR, {count, block, stride}, {named(MPI_BYTE)}), {}};
  for (std::int64_t i = 0; i < count; ++i) model.entries.push_back({i * stride, block});
  model.upper = (count - 1) * stride + block;
  return model;
}

TEST_CASE("any range of a random type packs and unpacks as its type map says") {
  int unpacked = 0;
  for (unsigned seed = 0; seed < 1200; ++seed) {
    CAPTURE(seed);
    RandomTypes random(seed);
    const Model model = random.next(static_cast<int>(seed % 5));
    Memory memory(model, pick_count(random, model), seed);
    if (!memory.usable()) continue;
    const bool receivable = !memory.overlaps();
    unpacked += receivable ? 1 : 0;
    for (const Range range : ranges(random, memory.size())) {
      check_pack(memory, range);
      if (receivable) check_unpack(memory, range);
    }
  }
  CHECK(unpacked > 500);
}

TEST_CASE("any range copies between unrelated layouts") {
  int tried = 0;
  for (unsigned seed = 0; seed < 800; ++seed) {
    CAPTURE(seed);
    RandomTypes random(seed);
    const Model source = random.next(static_cast<int>(seed % 4));
    const Model target = random.next(static_cast<int>(seed / 4 % 4));
    tried += check_copies(random, source, target) ? 1 : 0;
  }
  CHECK(tried > 300);
}

TEST_CASE("any range copies between layouts that differ only in spacing") {
  int tried = 0;
  for (unsigned seed = 0; seed < 800; ++seed) {
    CAPTURE(seed);
    RandomTypes random(seed);
    RandomTypes twin(seed);
    if (seed % 2 == 0) twin.respace(seed);
    const int depth = 1 + static_cast<int>(seed % 3);
    const Model source = random.next(depth);
    tried += check_copies(random, source, twin.next(depth)) ? 1 : 0;
  }
  CHECK(tried > 300);
}

TEST_CASE("blocks of every size are copied whole, and no more") {
  RandomTypes random(0);
  for (std::int64_t block = 1; block < 1100; block += block < 140 ? 1 : 97) {
    CAPTURE(block);
    const Model model = byte_vector(101, block, 2 * block);
    Memory memory(model, 1, 3);
    check_pack(memory, {0, memory.size()});
    check_unpack(memory, {0, memory.size()});
    CHECK(check_copies(random, model, byte_vector(5, block, block + 3)));
    CHECK(check_copies(random, model, byte_vector(9, 24, 25)));
    CHECK(check_copies(random, byte_vector(9, 24, 25), model));
  }
}

TEST_CASE("absolute addresses count from MPI_BOTTOM") {
  const int first = 11;
  const std::array second{22, 0, 33};
  const Type type = make(MPI_COMBINER_HINDEXED_BLOCK,
                         {3, 1, address_of(&second[2]), address_of(&first), address_of(&second)},
                         {named(MPI_INT)});
  std::array<int, 3> packed{};
  copy(Buffer::of(MPI_BOTTOM, 1, *type), Buffer::contiguous(&packed, sizeof packed), 0,
       sizeof packed);
  CHECK(packed == std::array{33, 11, 22});
}

TEST_CASE("a type of 10^17 blocks is built and entered at once") {
  constexpr std::int64_t billion = 1'000'000'000;
  const Type row = make(MPI_COMBINER_VECTOR, {billion, 1, 2}, {named(MPI_BYTE)});
  const Type rows = make(MPI_COMBINER_HVECTOR, {billion / 10, 1, 0}, {row});
  const std::array data{std::byte{1}, std::byte{2}, std::byte{3}};
  std::array<std::byte, 2> packed{};
  pack(Buffer::of(&data, 1, *rows), rows->size() - billion, 2, packed.data());
  CHECK(packed == std::array{std::byte{1}, std::byte{3}});
  CHECK(rows->basic_elements_in(rows->size() - 1) == rows->size() - 1);
}

TEST_CASE("a type nested 200,000 deep is packed, counted and freed without deep recursion") {
  constexpr std::int64_t depth = 200'000;
  const Type byte = named(MPI_BYTE);
  Type type = byte;
  for (std::int64_t i = 1; i < depth; ++i) {
    type = make(MPI_COMBINER_STRUCT, {2, 1, 1, 0, 2 * i}, {type, byte});
  }
  const Bytes data = noise(2 * depth, 5);
  Bytes expected;
  for (std::int64_t i = 0; i < depth; ++i) expected.push_back(data[2 * i]);
  Bytes packed(depth);
  pack(Buffer::of(data.data(), 1, *type), 0, depth, packed.data());
  CHECK((packed == expected));
  CHECK(type->basic_elements_in(1) == 1);
}

}  // namespace
}  // namespace vmpi::test

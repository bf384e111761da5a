#include "datatypes/datatype.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "datatypes/checked.hpp"
#include "datatypes/constructors.hpp"

namespace vmpi {
namespace {

std::int64_t struct_block_length(const Recipe& recipe, std::size_t block) {
  return recipe.arguments[1 + block];
}

const Datatype* common_element(const Recipe& recipe) {
  if (recipe.types.empty()) return nullptr;
  const Datatype* element = recipe.types.front()->element();
  if (recipe.combiner != MPI_COMBINER_STRUCT) return element;

  bool seen_data = false;
  for (std::size_t i = 0; i < recipe.types.size(); ++i) {
    const Datatype& type = *recipe.types[i];
    if (type.size() == 0 || struct_block_length(recipe, i) == 0) continue;
    if (seen_data && type.element() != element) return nullptr;
    element = type.element();
    seen_data = true;
  }
  return element;
}

/// A way to measure data: in bytes or in basic elements.
using Measure = std::int64_t TypeMap::*;

/// Measures as `to` the first `amount`, measured as `from`, of a buffer of `type`.
std::optional<std::int64_t> convert(const Datatype* type, std::int64_t amount, Measure from,
                                    Measure to) {
  if (type->size() == 0) return 0;
  std::int64_t result = 0;
  const auto take = [&](const Datatype& part, std::int64_t count) {
    result = checked::add(result, checked::multiply(count, part.map().*to));
    amount -= count * part.map().*from;
  };
  for (;;) {
    take(*type, amount / type->map().*from);
    if (amount == 0) return result;
    const Recipe& recipe = type->recipe();
    if (recipe.types.empty()) return std::nullopt;
    std::size_t block = 0;
    if (recipe.combiner == MPI_COMBINER_STRUCT) {
      for (;; ++block) {
        const std::int64_t length = struct_block_length(recipe, block);
        if (amount < length * recipe.types[block]->map().*from) break;
        take(*recipe.types[block], length);
      }
    }
    type = recipe.types[block].get();
  }
}

}  // namespace

Datatype::Datatype(Recipe recipe) : recipe_(std::move(recipe)) {
  set_map(construct(recipe_, sequences_));
  element_ = common_element(recipe_);
}

Datatype::Datatype(const TypeMap& basic) { set_map(basic); }

// Left to their own destructors, nested types would be released by recursion as deep as they are.
Datatype::~Datatype() {
  std::vector<Ref<const Datatype>> pending = std::move(recipe_.types);
  while (!pending.empty()) {
    const Ref<const Datatype> type = std::move(pending.back());
    pending.pop_back();
    if (type.unique()) {
      auto& parts = const_cast<Datatype&>(*type).recipe_.types;
      std::move(parts.begin(), parts.end(), std::back_inserter(pending));
      parts.clear();
    }
  }
}

void Datatype::set_map(const TypeMap& map) {
  map_ = map;
  dense_ = size() == 0 || (map.pattern.is_run() && extent() == size());
  array_pattern_ =
      dense_ ? Pattern::run(INT64_MAX) : repeat_endlessly(map.pattern, extent(), sequences_);
}

std::optional<std::int64_t> Datatype::basic_elements_in(std::int64_t bytes) const {
  return convert(this, bytes, &TypeMap::size, &TypeMap::basic_elements);
}

std::int64_t Datatype::bytes_in(std::int64_t basic_elements) const {
  return convert(this, basic_elements, &TypeMap::basic_elements, &TypeMap::size).value_or(0);
}

}  // namespace vmpi

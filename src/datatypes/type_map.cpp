#include "datatypes/type_map.hpp"

#include <algorithm>
#include <utility>

#include "datatypes/checked.hpp"

namespace vmpi {
namespace {

Bounds checked_bounds(std::int64_t lower, std::int64_t upper) {
  checked::subtract(upper, lower);
  return {lower, upper};
}

Bounds shift(Bounds bounds, std::int64_t displacement) {
  return {checked::add(bounds.lower, displacement), checked::add(bounds.upper, displacement)};
}

Bounds hull(Bounds a, Bounds b) {
  return checked_bounds(std::min(a.lower, b.lower), std::max(a.upper, b.upper));
}

}  // namespace

TypeMap TypeMap::basic(std::int64_t size, std::int64_t alignment) {
  return {.size = size,
          .true_bounds = {0, size},
          .bounds = {0, size},
          .alignment = alignment,
          .basic_elements = 1,
          .pattern = Pattern::run(size)};
}

TypeMap TypeMap::shifted(std::int64_t displacement) const {
  TypeMap result = *this;
  if (!empty()) result.bounds = shift(bounds, displacement);
  if (size != 0) {
    result.true_bounds = shift(true_bounds, displacement);
    result.origin += displacement;
  }
  return result;
}

TypeMap TypeMap::resized(std::int64_t lower_bound, std::int64_t extent) const {
  TypeMap result = *this;
  result.bounds = {lower_bound, checked::add(lower_bound, extent)};
  result.lower_marked = result.upper_marked = true;
  return result;
}

TypeMap TypeMap::padded() const {
  TypeMap result = *this;
  const std::int64_t excess = bounds.extent() % alignment;
  if (!upper_marked && excess > 0) {
    result.bounds = checked_bounds(bounds.lower, checked::add(bounds.upper, alignment - excess));
  }
  return result;
}

TypeMap TypeMap::repeated(std::int64_t count, std::int64_t stride, SequenceStore& store) const {
  if (count == 0 || empty()) return {};
  if (count == 1) return *this;
  const TypeMap last = shifted(checked::multiply(count - 1, stride));
  TypeMap result = *this;
  result.size = checked::multiply(size, count);
  result.true_bounds = hull(true_bounds, last.true_bounds);
  result.bounds = hull(bounds, last.bounds);
  result.basic_elements *= count;
  result.pattern = repeat(pattern, count, stride, store);
  return result;
}

void Concatenation::append(const TypeMap& part) {
  if (part.empty()) return;
  const Bounds old = whole_.empty() ? part.bounds : whole_.bounds;
  const auto choose = [](std::int64_t outer, std::int64_t first, bool first_marked,
                         std::int64_t second, bool second_marked) {
    return first_marked == second_marked ? outer : first_marked ? first : second;
  };
  whole_.bounds = checked_bounds(choose(std::min(old.lower, part.bounds.lower), old.lower,
                                        whole_.lower_marked, part.bounds.lower, part.lower_marked),
                                 choose(std::max(old.upper, part.bounds.upper), old.upper,
                                        whole_.upper_marked, part.bounds.upper, part.upper_marked));
  whole_.lower_marked |= part.lower_marked;
  whole_.upper_marked |= part.upper_marked;

  if (part.size == 0) return;
  if (whole_.size == 0) {
    whole_.true_bounds = part.true_bounds;
    whole_.origin = part.origin;
  }
  whole_.true_bounds = hull(whole_.true_bounds, part.true_bounds);
  whole_.size = checked::add(whole_.size, part.size);
  whole_.alignment = std::max(whole_.alignment, part.alignment);
  whole_.basic_elements += part.basic_elements;
  builder_.append(part.origin - whole_.origin, part.pattern);
}

TypeMap Concatenation::finish(SequenceStore& store) && {
  whole_.pattern = std::move(builder_).finish(store);
  return whole_;
}

}  // namespace vmpi

// Datatypes paired with their type maps, spelled out entry by entry as the standard defines them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "datatypes/datatype.hpp"

namespace vmpi::test {

using Numbers = std::vector<std::int64_t>;
using Type = Ref<const Datatype>;

inline Type named(MPI_Datatype handle) { return Type(Datatype::predefined(handle)); }

inline Type make(int combiner, Numbers arguments, std::vector<Type> types) {
  return make_ref<const Datatype>(Recipe{combiner, std::move(arguments), std::move(types)});
}

struct Model {
  struct Entry {
    std::int64_t displacement;
    std::int64_t size;
  };

  Type type;
  std::vector<Entry> entries;
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  bool marked = false;

  [[nodiscard]] std::int64_t extent() const { return upper - lower; }

  /// The displacement of each byte of `count` elements, in packing order.
  [[nodiscard]] Numbers byte_displacements(std::int64_t count) const;
};

class RandomTypes {
 public:
  explicit RandomTypes(unsigned seed) : random_(seed) {}

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution<std::int64_t>(low, high)(random_);
  }

  /// A type of at most `depth` constructors, over `leaf` if that is given.
  Model next(int depth, MPI_Datatype leaf = MPI_DATATYPE_NULL);

  /// The same constructors and block lengths follow, with other strides and displacements.
  void respace(unsigned seed) { spacing_.seed(seed); }

 private:
  std::int64_t length();
  std::int64_t spacing(std::int64_t reach);
  Model basic(MPI_Datatype leaf);
  Model vector(const Model& old);
  Model indexed(const Model& old);
  Model structure(int depth, MPI_Datatype leaf);
  Model resized(const Model& old);
  Model subarray(const Model& old);
  Model darray(const Model& old);

  std::mt19937 random_;
  std::mt19937 spacing_{random_()};
};

}  // namespace vmpi::test

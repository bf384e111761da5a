#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <optional>

#include "datatypes/recipe.hpp"
#include "datatypes/representation.hpp"
#include "datatypes/type_map.hpp"
#include "support/counted.hpp"

namespace vmpi {

/// A type map. It never changes once built, so other workers may read it while a request holds it.
class Datatype : public Counted {
 public:
  /// Null unless `handle` names a predefined datatype. Fast.
  static const Datatype* predefined(MPI_Datatype handle) {
    const std::uintptr_t index = index_of(handle);
    return index < predefined_table.size() ? predefined_table[index] : nullptr;
  }

  /// Null unless `handle` is MPI_LB or MPI_UB, which hold no data and set one bound of a struct.
  static const Datatype* marker(MPI_Datatype handle) {
    return handle == MPI_LB ? lower_marker : handle == MPI_UB ? upper_marker : nullptr;
  }

  /// MPI_BYTE.
  static const Datatype& bytes() { return *predefined_table[index_of(MPI_BYTE)]; }

  /// A derived datatype. Throws an Error that names any bad argument. Takes time and memory in
  /// proportion to the recipe, however many elements it describes.
  explicit Datatype(Recipe recipe);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype();

  /// Bytes of data in one element.
  [[nodiscard]] std::int64_t size() const { return map_.size; }
  [[nodiscard]] std::int64_t lower_bound() const { return map_.bounds.lower; }
  [[nodiscard]] std::int64_t extent() const { return map_.bounds.extent(); }
  [[nodiscard]] std::int64_t true_lower_bound() const { return map_.true_bounds.lower; }
  [[nodiscard]] std::int64_t true_extent() const { return map_.true_bounds.extent(); }

  /// Whether any number of elements is one run of bytes, in order, from the true lower bound.
  [[nodiscard]] bool dense() const { return dense_; }

  /// The one predefined datatype that all the data has, or null if it has several.
  [[nodiscard]] const Datatype* element() const { return element_; }

  /// MPI_DATATYPE_NULL, an empty name and `opaque` unless this is a predefined datatype.
  [[nodiscard]] MPI_Datatype handle() const { return handle_; }
  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] Representation representation() const { return representation_; }
  [[nodiscard]] bool is_predefined() const { return handle_ != MPI_DATATYPE_NULL; }

  /// A predefined datatype has none to show, though a pair keeps here the struct that it equals.
  [[nodiscard]] const Recipe& recipe() const { return recipe_; }
  [[nodiscard]] const TypeMap& map() const { return map_; }

  /// The layout of the first `bytes` bytes of a buffer, from `map().origin`.
  [[nodiscard]] const Pattern& pattern(std::int64_t bytes) const {
    return bytes <= size() ? map_.pattern : array_pattern_;
  }

  /// The basic elements in the first `bytes` bytes of a buffer; nothing if those end inside one.
  [[nodiscard]] std::optional<std::int64_t> basic_elements_in(std::int64_t bytes) const;
  /// The inverse.
  [[nodiscard]] std::int64_t bytes_in(std::int64_t basic_elements) const;

 private:
  /// The standard ABI keeps the 256 values from MPI_DATATYPE_NULL for predefined datatypes.
  using Table = std::array<const Datatype*, 256>;

  static std::uintptr_t index_of(MPI_Datatype handle) {
    return reinterpret_cast<std::uintptr_t>(handle) -
           reinterpret_cast<std::uintptr_t>(MPI_DATATYPE_NULL);
  }
  static Table make_predefined();
  static const Datatype* make_marker(MPI_Datatype handle, const char* name);

  explicit Datatype(const TypeMap& basic);
  void set_map(const TypeMap& map);

  [[gnu::visibility("hidden")]] static const Table predefined_table;
  static const Datatype* const lower_marker;
  static const Datatype* const upper_marker;

  bool dense_ = false;
  Representation representation_ = Representation::opaque;
  const Datatype* element_ = nullptr;
  TypeMap map_;
  Pattern array_pattern_;
  MPI_Datatype handle_ = MPI_DATATYPE_NULL;
  const char* name_ = "";
  /// Also keeps alive the sequences that the patterns borrow from the recipe's types.
  Recipe recipe_;
  SequenceStore sequences_;
};

}  // namespace vmpi

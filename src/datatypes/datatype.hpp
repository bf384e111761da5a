#pragma once

#include <mpi.h>

#include <cstdint>

#include "support/counted.hpp"

namespace vmpi {

/// A type map. It never changes once built, so other workers may read it while a request holds it.
class Datatype : public Counted {
 public:
  /// Null unless `handle` names a predefined datatype. Fast.
  static const Datatype* predefined(MPI_Datatype handle);

  /// MPI_BYTE.
  static const Datatype& bytes();

  /// Bytes of data in one element.
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t lower_bound() const { return lower_bound_; }
  [[nodiscard]] std::int64_t extent() const { return extent_; }
  [[nodiscard]] std::int64_t true_lower_bound() const { return true_lower_bound_; }
  [[nodiscard]] std::int64_t true_extent() const { return true_extent_; }

  /// Whether any number of elements is one run of bytes, in order, from the true lower bound.
  [[nodiscard]] bool dense() const { return dense_; }

  /// The one predefined datatype that all the data has, or null if it has several.
  [[nodiscard]] const Datatype* element() const { return element_; }

 private:
  std::int64_t size_ = 0;
  std::int64_t true_lower_bound_ = 0;
  bool dense_ = false;
  std::int64_t extent_ = 0;
  std::int64_t lower_bound_ = 0;
  std::int64_t true_extent_ = 0;
  const Datatype* element_ = nullptr;
};

}  // namespace vmpi

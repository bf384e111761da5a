// What lets one handler serve an MPI function and its large-count twin.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <limits>
#include <type_traits>

namespace vmpi::api {

static_assert(std::is_same_v<MPI_Aint, MPI_Count>, "these views take an MPI_Aint as an MPI_Count");

/// A caller's array of counts or displacements. It converts to false if the pointer is null.
class Counts {
 public:
  Counts() = default;
  Counts(const int* values) : values_(values) {}
  Counts(const MPI_Count* values) : values_(values), large_(true) {}

  explicit operator bool() const { return values_ != nullptr; }

  MPI_Count operator[](std::size_t index) const {
    return large_ ? static_cast<const MPI_Count*>(values_)[index]
                  : static_cast<const int*>(values_)[index];
  }

 private:
  const void* values_ = nullptr;
  bool large_ = false;
};

/// Where a caller wants a count. It converts to false if the pointer is null.
class CountOut {
 public:
  CountOut(int* place) : place_(place) {}
  CountOut(MPI_Count* place) : place_(place), large_(true) {}

  explicit operator bool() const { return place_ != nullptr; }

  [[nodiscard]] bool fits(MPI_Count value) const {
    return large_ ||
           (value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max());
  }

  [[nodiscard]] MPI_Count load() const {
    return large_ ? *static_cast<const MPI_Count*>(place_) : *static_cast<const int*>(place_);
  }

  /// Stores MPI_UNDEFINED in place of a value that does not fit.
  void store(MPI_Count value) const {
    if (large_) {
      *static_cast<MPI_Count*>(place_) = value;
    } else {
      *static_cast<int*>(place_) = fits(value) ? static_cast<int>(value) : MPI_UNDEFINED;
    }
  }

 private:
  void* place_;
  bool large_ = false;
};

}  // namespace vmpi::api

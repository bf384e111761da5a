#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace vmpi::api {

enum class HandleKind : std::uintptr_t {
  communicator = 1,  // 0 is for MPI_LB and MPI_UB
  group,
  datatype,
  op,
  request,
  message,
  error_handler,
  info,
  keyval,
  window,
};

/// A handle is an index into one of the rank's tables, above the values that the standard ABI
/// keeps for constants. Its low bits give the kind, so that one is never taken for another.
template <typename Handle, HandleKind kind>
struct HandleCode {
  static constexpr std::uintptr_t first = 0x1000 + static_cast<std::uintptr_t>(kind);
  static constexpr int kind_bits = 4;

  static Handle handle_of(std::uintptr_t index) {
    // A C cast, because keyvals are integers and the other handles pointers.
    return (Handle)(first + (index << kind_bits));  // NOLINT
  }

  /// Huge if the handle is not of this kind.
  static std::uintptr_t index_of(Handle handle) {
    const std::uintptr_t offset = (std::uintptr_t)handle - first;  // NOLINT
    return offset >> kind_bits | offset << (64 - kind_bits);
  }
};

/// A rank's objects of one kind. `Owner` is a smart pointer, which is empty where the table is.
template <typename Handle, HandleKind kind, typename Owner>
class Handles {
 public:
  Handle add(Owner object) {
    if (unused_.empty()) {
      unused_.push_back(objects_.size());
      objects_.emplace_back();
    }
    const std::uintptr_t index = unused_.back();
    unused_.pop_back();
    objects_[index] = std::move(object);
    return Code::handle_of(index);
  }

  /// Null unless the handle is in use. The next `add` invalidates the pointer.
  [[nodiscard]] const Owner* find(Handle handle) const {
    const std::uintptr_t index = Code::index_of(handle);
    return index < objects_.size() && objects_[index] ? &objects_[index] : nullptr;
  }

  /// The handle must be in use.
  Owner remove(Handle handle) {
    unused_.push_back(Code::index_of(handle));
    return std::exchange(objects_[Code::index_of(handle)], Owner());
  }

 private:
  using Code = HandleCode<Handle, kind>;

  std::vector<Owner> objects_;
  std::vector<std::uintptr_t> unused_;
};

}  // namespace vmpi::api

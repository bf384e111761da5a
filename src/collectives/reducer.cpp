#include "collectives/reducer.hpp"

#include <algorithm>
#include <climits>

namespace vmpi {

void Reducer::combine(const void* left, void* right, std::int64_t count) const {
  if (kernel_ != nullptr) {
    [[maybe_unused]] const DefaultFloatingPoint mode;
    return apply(kernel_, *type_, count, left, right, right);
  }
  for (std::int64_t done = 0; done < count;) {
    std::byte* in = pointer_to(address_of(left) + done * type_->extent());
    std::byte* in_out = pointer_to(address_of(right) + done * type_->extent());
    MPI_Datatype handle = handle_;
    if (large_function_ != nullptr) {
      MPI_Count length = count;
      return large_function_(in, in_out, &length, &handle);
    }
    int length = static_cast<int>(std::min<std::int64_t>(count - done, INT_MAX));
    done += length;
    function_(in, in_out, &length, &handle);
  }
}

}  // namespace vmpi

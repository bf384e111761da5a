// Reductions over buffers that are laid out as a derived datatype.
#include <algorithm>
#include <array>

#include "datatypes/buffer.hpp"
#include "datatypes/reduction.hpp"

namespace vmpi {
namespace {

/// Some of a buffer's elements, gathered into the plain array that a kernel expects.
class Batch {
 public:
  static constexpr std::int64_t capacity_bytes = 2048;

  explicit Batch(const Datatype& element) : element_(element) {}

  std::byte* data() { return elements_.data(); }

  void read(const Buffer& from, std::int64_t offset, std::int64_t bytes) {
    if (element_.dense()) return pack(from, offset, bytes, data());
    std::array<std::byte, capacity_bytes> packed;
    pack(from, offset, bytes, packed.data());
    unpack_typed(packed.data(), data(), element_, 0, bytes);
  }

  void write(const Buffer& to, std::int64_t offset, std::int64_t bytes) {
    if (element_.dense()) return unpack(data(), to, offset, bytes);
    std::array<std::byte, capacity_bytes> packed;
    pack_typed(data(), element_, 0, bytes, packed.data());
    unpack(packed.data(), to, offset, bytes);
  }

 private:
  alignas(64) std::array<std::byte, capacity_bytes> elements_;
  const Datatype& element_;
};

[[gnu::noinline]] void apply_in_batches(Kernel kernel, const Datatype& element, const Buffer& left,
                                        const Buffer& right, const Buffer& out) {
  const std::int64_t step = Batch::capacity_bytes / element.extent() * element.size();
  Batch a(element);
  Batch b(element);
  for (std::int64_t offset = 0; offset < out.bytes; offset += step) {
    const std::int64_t bytes = std::min(step, out.bytes - offset);
    a.read(left, offset, bytes);
    b.read(right, offset, bytes);
    kernel(a.data(), b.data(), b.data(), bytes / element.size());
    b.write(out, offset, bytes);
  }
}

}  // namespace

void apply(Kernel kernel, const Datatype& type, std::int64_t count, const void* left,
           const void* right, void* out) {
  const Datatype& element = *type.element();
  if (&element == &type) return kernel(left, right, out, count);

  const Buffer a = Buffer::of(left, count, type);
  const Buffer b = Buffer::of(right, count, type);
  const Buffer result = Buffer::of(out, count, type);
  if (type.dense() && element.dense()) {
    kernel(a.base, b.base, result.base, result.bytes / element.size());
  } else {
    apply_in_batches(kernel, element, a, b, result);
  }
}

}  // namespace vmpi

#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "runtime/context.hpp"

namespace vmpi {

/// Lazily backed stacks for fibers, many to a mapping, because the kernel limits mappings.
class Stacks {
 public:
  static constexpr std::size_t stack_size = std::size_t{256} << 10;

  Stacks() = default;
  ~Stacks();

  Stack take();

 private:
  std::mutex mutex_;
  std::vector<std::byte*> slabs_;
  std::size_t taken_ = 0;
};

}  // namespace vmpi

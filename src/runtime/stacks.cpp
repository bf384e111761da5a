#include "runtime/stacks.hpp"

#include <sys/mman.h>

#include <new>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

namespace vmpi {
namespace {

constexpr std::size_t stacks_per_slab = 256;
constexpr std::size_t slab_size = stacks_per_slab * Stacks::stack_size;

}  // namespace

Stacks::~Stacks() {
  for (std::byte* slab : slabs_) {
#if defined(__SANITIZE_ADDRESS__)
    // Fibers end without unwinding, and their frames' poison would pass to the next mapping here.
    __asan_unpoison_memory_region(slab, slab_size);
#endif
    munmap(slab, slab_size);
  }
}

Stack Stacks::take() {
  const std::lock_guard lock(mutex_);
  const std::size_t index = taken_ % stacks_per_slab;
  if (index == 0) {
    void* slab = mmap(nullptr, slab_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slab == MAP_FAILED) throw std::bad_alloc();
    madvise(slab, slab_size, MADV_NOHUGEPAGE);
    slabs_.push_back(static_cast<std::byte*>(slab));
  }
  ++taken_;
  // The tops are staggered, to fall in different cache sets.
  const std::size_t stagger = index % 16 * 128;
  return {slabs_.back() + index * stack_size, stack_size - stagger};
}

}  // namespace vmpi

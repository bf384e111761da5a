// operator new and delete for a process with images. malloc keeps per-thread caches, so it needs
// the engine's thread pointer; with these, fast paths may use standard containers.
#include <algorithm>
#include <cstddef>

#include <cstdlib>
#include <new>

#include "support/thread_pointer.hpp"

namespace {

void* allocate(std::size_t bytes, std::size_t alignment) {
  const vmpi::SavedThreadPointer outer = vmpi::SavedThreadPointer::current();
  vmpi::SavedThreadPointer().load();
  void* block = nullptr;
  // As with vmpi::fail, the engine's thread pointer stays loaded while the exception flies.
  if (posix_memalign(&block, std::max(alignment, sizeof(void*)), bytes) != 0)
    throw std::bad_alloc();
  if (outer.is_image()) outer.load();
  return block;
}

void release(void* block) {
  if (block == nullptr) return;
  const vmpi::EngineScope scope;
  std::free(block);
}

}  // namespace

// The array and nothrow forms call these.
void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { release(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  release(block);
}

// Which libc the calling thread's `fs` register belongs to.
//
// A rank with an image has its own libc, and so its own thread pointer. The engine's fast paths
// run with that pointer still loaded, because two writes of `fs` cost as much as a small message.
// They may use memcpy and its kin, atomics, operator new and `fail`. Anything else in libc or
// libstdc++ needs an EngineScope. Without images, all of this does nothing.
#pragma once

#include <cstdint>

namespace vmpi {

/// What `gs` points to on a thread that runs rank images.
struct ThreadAnchor {
  std::uintptr_t engine_thread_pointer = 0;
  void* worker = nullptr;
};

/// Images, and so their thread pointers, lie below this address and the whole engine above it.
/// Zero in a process without images. Set before any worker starts.
inline std::uintptr_t image_address_limit = 0;

#if defined(__x86_64__)
inline std::uintptr_t thread_pointer() {
  std::uintptr_t value = 0;
  asm volatile("rdfsbase %0" : "=r"(value));
  return value;
}

inline void set_thread_pointer(std::uintptr_t value) {
  asm volatile("wrfsbase %0" : : "r"(value) : "memory");
}

inline std::uintptr_t anchored_thread_pointer() {
  std::uintptr_t value = 0;
  asm volatile("mov %%gs:0, %0" : "=r"(value));
  return value;
}

inline void* anchored_worker() {
  void* value = nullptr;
  asm volatile("mov %%gs:8, %0" : "=r"(value));
  return value;
}

inline void set_anchor(const ThreadAnchor& anchor) {
  asm volatile("wrgsbase %0" : : "r"(&anchor) : "memory");
}
#else
inline std::uintptr_t thread_pointer() { return 0; }
inline void set_thread_pointer(std::uintptr_t /*value*/) {}
inline std::uintptr_t anchored_thread_pointer() { return 0; }
inline void* anchored_worker() { return nullptr; }
inline void set_anchor(const ThreadAnchor& /*anchor*/) {}
#endif

/// A thread pointer noted now and loaded later, perhaps on another worker.
class SavedThreadPointer {
 public:
  /// The engine's, on whichever thread loads it.
  SavedThreadPointer() = default;

  static SavedThreadPointer current() {
    SavedThreadPointer saved;
    if (image_address_limit != 0) saved.value_ = thread_pointer();
    return saved;
  }

  [[nodiscard]] bool is_image() const { return value_ < image_address_limit; }

  void load() const {
    if (is_image()) {
      set_thread_pointer(value_);
    } else if (current().is_image()) {
      set_thread_pointer(anchored_thread_pointer());
    }
  }

 private:
  std::uintptr_t value_ = UINTPTR_MAX;
};

/// Makes the engine's libc usable until the end of the scope. Scopes nest, and a fiber may suspend
/// inside one. The compiler takes the address of `errno` or a thread-local for a constant, so
/// read those only in functions that neither open a scope nor suspend.
class EngineScope {
 public:
  EngineScope() : outer_(SavedThreadPointer::current()) { SavedThreadPointer().load(); }
  ~EngineScope() {
    if (outer_.is_image()) outer_.load();
  }
  EngineScope(const EngineScope&) = delete;
  EngineScope& operator=(const EngineScope&) = delete;

 private:
  SavedThreadPointer outer_;
};

}  // namespace vmpi

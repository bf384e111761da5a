#pragma once

namespace vmpi {

/// Starts to take a cache line away from the other cores.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));  // the builtin needs -mprfchw to emit this
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace vmpi

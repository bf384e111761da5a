// A reduction that is done as members arrive, and copied out as they resume, so that each vector is
// handled while it is still in the cache. Suits many members to a worker (smp/allreduce/262144).
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "support/block_pool.hpp"

namespace vmpi {

class Meeting;

/// A vector of the engine's own, which its last reader gives back.
class alignas(16) SharedVector {
 public:
  static SharedVector* make(BlockPool& pool, std::int64_t bytes) {
    return new (pool.take(sizeof(SharedVector) + bytes)) SharedVector(bytes);
  }

  [[nodiscard]] std::byte* data() { return reinterpret_cast<std::byte*>(this + 1); }
  void set_readers(int readers) { readers_.store(readers, std::memory_order_relaxed); }
  void release(BlockPool& pool) {
    if (readers_.fetch_sub(1, std::memory_order_acq_rel) == 1)
      pool.give(this, sizeof(SharedVector) + bytes_);
  }

 private:
  explicit SharedVector(std::int64_t bytes) : bytes_(bytes) {}

  std::int64_t bytes_;
  std::atomic<int> readers_{1};
};

/// Carries the member's input up the tree. At each junction the first to come stops, and the second
/// combines both sides and goes on. Whoever gets to the top publishes the result.
void climb(Meeting& self);

/// Puts a result on the board, for the members that are to get it.
void publish_result(Meeting& self, SharedVector* result);

/// After the meeting: takes a share in the result, if the member is to get it.
void claim_result(Meeting& self);

}  // namespace vmpi

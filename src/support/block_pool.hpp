#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <new>

namespace vmpi {

/// A cache in front of operator new, for one thread. A block may be given back to any pool.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() {
    for (Free* block : free_) {
      while (block != nullptr) {
        Free* next = block->next;
        ::operator delete(block);
        block = next;
      }
    }
  }

  /// The memory that a block of `bytes` bytes really takes.
  static std::size_t footprint(std::size_t bytes) {
    return bytes > largest ? bytes : smallest << class_of(bytes);
  }

  void* take(std::size_t bytes) {
    if (bytes <= largest) {
      Free*& list = free_[class_of(bytes)];
      if (Free* block = list) {
        list = block->next;
        kept_ -= footprint(bytes);
        return block;
      }
    }
    return ::operator new(footprint(bytes));
  }

  void give(void* block, std::size_t bytes) {
    if (bytes > largest || kept_ >= most_kept) return ::operator delete(block);
    Free*& list = free_[class_of(bytes)];
    list = new (block) Free{list};
    kept_ += footprint(bytes);
  }

 private:
  struct Free {
    Free* next;
  };

  static constexpr std::size_t smallest = 64;
  static constexpr std::size_t classes = 15;
  static constexpr std::size_t largest = smallest << (classes - 1);
  static constexpr std::size_t most_kept = std::size_t{16} << 20;

  static std::size_t class_of(std::size_t bytes) {
    return bytes <= smallest ? 0 : std::bit_width((bytes - 1) / smallest);
  }

  std::size_t kept_ = 0;
  std::array<Free*, classes> free_{};
};

/// A block that is given back at the end of the scope.
class PooledBlock {
 public:
  PooledBlock(BlockPool& pool, std::size_t bytes)
      : pool_(pool), bytes_(bytes), block_(pool.take(bytes)) {}
  ~PooledBlock() { pool_.give(block_, bytes_); }
  PooledBlock(const PooledBlock&) = delete;
  PooledBlock& operator=(const PooledBlock&) = delete;

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(block_); }

 private:
  BlockPool& pool_;
  std::size_t bytes_;
  void* block_;
};

}  // namespace vmpi

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "datatypes/buffer.hpp"

namespace vmpi {

/// A buffer for each member of a communicator. It keeps their types alive.
class Blocks {
 public:
  Blocks() = default;

  /// Blocks like `first`, each `stride` bytes after the one before.
  explicit Blocks(const Buffer& first, std::int64_t stride = 0)
      : first_(first), stride_(stride), type_(first.type) {}

  /// Adds the next member's block to a list, as the v and w forms give.
  void add(const Buffer& block) {
    if (!listed_) listed_ = std::make_unique<Listed>();
    listed_->blocks.push_back(block);
    if (block.type != nullptr &&
        (listed_->types.empty() || listed_->types.back().get() != block.type)) {
      listed_->types.emplace_back(block.type);
    }
  }

  [[nodiscard]] bool uniform() const { return !listed_; }

  Buffer operator[](int member) const {
    if (listed_) return listed_->blocks[member];
    return {pointer_to(address_of(first_.base) + member * stride_), first_.bytes, first_.type};
  }

  /// The blocks of all `members` as one buffer. They must be uniform.
  [[nodiscard]] Buffer joined(int members) const {
    return {first_.base, members * first_.bytes, first_.type};
  }

  [[nodiscard]] std::int64_t total_bytes(int members) const {
    if (!listed_) return members * first_.bytes;
    std::int64_t total = 0;
    for (const Buffer& block : listed_->blocks) total += block.bytes;
    return total;
  }

 private:
  struct Listed {
    std::vector<Buffer> blocks;
    std::vector<Ref<const Datatype>> types;
  };

  Buffer first_;
  std::int64_t stride_ = 0;
  Ref<const Datatype> type_;
  std::unique_ptr<Listed> listed_;
};

}  // namespace vmpi

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "communicators/group.hpp"
#include "onesided/access.hpp"
#include "onesided/attachments.hpp"
#include "onesided/locks.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::onesided {

/// What a member says of its memory when the window is made.
struct Shape {
  std::int64_t size = 0;
  std::int64_t unit = 1;
};

/// One member's memory.
struct Region {
  [[nodiscard]] bool in_this_process() const { return slot >= 0; }

  /// An Access's `place`, at its real address.
  [[nodiscard]] Buffer locate(const Buffer& place) const {
    return {pointer_to(base + address_of(place.base)), place.bytes, place.type};
  }

  Shape shape;
  Address base = 0;
  int slot = -1;  ///< its number among the members in this process
};

/// What the members of a window in one process share. Any worker may use it.
class Regions {
 public:
  Regions(const Scheduler& scheduler, const Group& group, bool dynamic);

  /// Regions are filled in while the window is made, and never change afterwards.
  Region& operator[](int member) { return regions_[member]; }

  /// Notes the shapes of the members in other processes, unless another member has.
  void learn(std::span<const Shape> shapes);

  [[nodiscard]] bool dynamic() const { return dynamic_; }
  [[nodiscard]] Locks& locks() { return locks_; }
  [[nodiscard]] Attachments& attachments(const Region& region) { return attachments_[region.slot]; }
  [[nodiscard]] int member_in(int slot) const { return members_[slot]; }

  /// Whether the span is in the window. In a dynamic one, only the member's process can tell.
  [[nodiscard]] bool holds(const Region& region, Span span) {
    if (dynamic_) [[unlikely]]
      return attachments(region).cover(span);
    return span.begin >= 0 && span.end <= region.shape.size;
  }

  /// Applies the update, atomically against all others on the region.
  ///
  /// Single words take atomic instructions and arrays take vector kernels, so the two must exclude
  /// each other. A worker flags a word's update on a cache line of its own, where it is cheap, and
  /// an array's update waits for those flags.
  void update(const Worker& here, const Region& region, const Update& update, const Buffer& place,
              const Buffer& operand, const Buffer& result) {
    if (update.fits_word(place, operand, result)) [[likely]] {
      std::atomic<int>& flag = word_updates_[here.index()].slot;
      flag.store(region.slot);
      const bool alone = !array_updates_[region.slot].running.load();
      if (alone) [[likely]]
        update.apply_to_word(place, operand, result);
      flag.store(no_slot, std::memory_order_release);
      if (alone) return;
    }
    const Exclusion exclusion(*this, region);
    update.apply(place, operand, result);
  }

  /// Keeps every other update off the region while it exists. Its owner must not suspend.
  class Exclusion {
   public:
    Exclusion(Regions& regions, const Region& region);
    ~Exclusion() { running_.store(false, std::memory_order_release); }
    Exclusion(const Exclusion&) = delete;
    Exclusion& operator=(const Exclusion&) = delete;

   private:
    std::atomic<bool>& running_;
  };

 private:
  static constexpr int no_slot = -1;

  struct alignas(128) WordUpdate {
    std::atomic<int> slot{no_slot};
  };
  struct alignas(64) ArrayUpdate {
    std::atomic<bool> running{false};
  };

  bool dynamic_;
  std::vector<Region> regions_;
  std::vector<int> members_;  // by slot, as are the next three
  Locks locks_;
  std::vector<ArrayUpdate> array_updates_;
  std::vector<Attachments> attachments_;
  std::vector<WordUpdate> word_updates_;  // by worker
  SpinLock learning_;
  bool learnt_ = false;
};

}  // namespace vmpi::onesided

#pragma once

#include <cstdint>
#include <mutex>

#include "image/memory/regions.hpp"
#include "image/memory/slots.hpp"

namespace vmpi::image {

/// The arguments of mmap, with a real descriptor.
struct Mapping {
  Address address = 0;
  std::size_t length = 0;
  int protection = 0;
  int flags = 0;
  int fd = -1;
  std::uint64_t offset = 0;
  SharedName path = {};
};

/// A rank's memory: mmap and its kin, served inside its slot. Failures are thrown as CallError.
class AddressSpace {
 public:
  /// `mapping_share` is how many of the kernel's mappings each rank can have.
  AddressSpace(const Slot& slot, std::size_t mapping_share)
      : slot_(slot), mapping_share_(mapping_share) {}

  [[nodiscard]] const Slot& slot() const { return slot_; }

  Address map(Mapping mapping);
  void unmap(Address address, std::size_t length);
  void protect(Address address, std::size_t length, int protection);
  Address remap(Address address, std::size_t old_length, std::size_t length, int flags,
                Address target);

  /// System V shared memory.
  Address attach(int id, Address address, int flags);
  void detach(Address address);

  /// Makes the main stack as large as `limit` allows. It never shrinks.
  void extend_stack(std::uint64_t limit);

  void start_heap(Address address);
  /// As the system call does, returns the break, which is the old one after a failure.
  Address set_break(Address address);
  [[nodiscard]] Address heap_begin() const { return heap_begin_; }
  [[nodiscard]] Address heap_break() const { return break_; }

  /// Unmaps everything.
  void clear();

  /// Whether no other rank or process can have a stake in this address.
  [[nodiscard]] bool is_private(Address address) const;

  [[nodiscard]] Regions regions() const;

  /// Holds off changes, so that a fork sees none half made.
  [[nodiscard]] std::unique_lock<std::mutex> freeze() const { return std::unique_lock(mutex_); }

 private:
  [[nodiscard]] Address place(const Mapping& mapping) const;
  void install(const Mapping& mapping, Region::Kind kind, bool merged = false);
  bool install_merged(const Mapping& mapping);
  [[nodiscard]] bool short_of_mappings() const;
  [[nodiscard]] int anonymous_flags(std::size_t length) const;
  bool extend_heap(Address end);

  Slot slot_;
  std::size_t mapping_share_;
  mutable std::mutex mutex_;
  Regions regions_;
  Address stack_bottom_ = slot_.stack_top;
  Address heap_begin_ = 0;
  Address heap_end_ = 0;
  Address break_ = 0;
};

}  // namespace vmpi::image

#include "image/memory/address_space.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <algorithm>

namespace vmpi::image {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;
constexpr int fixed_anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

std::size_t whole_pages(std::size_t length) {
  require(length != 0, EINVAL);
  require(round_up(length) != 0, ENOMEM);
  return round_up(length);
}

bool kernel_would_map(std::size_t length, int protection, int flags) {
  const long address = host_call(SYS_mmap, 0, length, protection,
                                 MAP_PRIVATE | MAP_ANONYMOUS | (flags & MAP_NORESERVE), -1, 0);
  if (address >= 0) host_call(SYS_munmap, address, length);
  return address >= 0;
}

// Tells apart a lack of memory, which the program would have met alone too, from one of mappings.
long explained(long result) {
  if (result == -ENOMEM && !kernel_would_map(page_size, PROT_NONE, 0)) {
    throw CallError{ENOMEM,
                    "cannot map memory: the job has reached vm.max_map_count or `ulimit -v`; "
                    "raise it, or run fewer ranks"};
  }
  return checked(result);
}

}  // namespace

Address AddressSpace::map(Mapping mapping) {
  require(mapping.offset % page_size == 0, EINVAL);
  mapping.length = whole_pages(mapping.length);
  const std::lock_guard lock(mutex_);
  const bool overlays = (mapping.flags & MAP_FIXED) != 0;
  mapping.address = place(mapping);
  mapping.flags &= ~(MAP_FIXED_NOREPLACE | MAP_GROWSDOWN);

  if ((mapping.flags & MAP_ANONYMOUS) != 0) {
    mapping.flags |= anonymous_flags(mapping.length);
    install(mapping, Region::Kind::anonymous);
    return mapping.address;
  }
  // Only loaders still say MAP_DENYWRITE. They map a whole object, then its segments over that.
  if ((mapping.flags & MAP_DENYWRITE) != 0) {
    if (overlays && install_merged(mapping)) return mapping.address;
    // Small data is about to be read and then relocated. Copying it now spares each page a second
    // fault, which would interrupt the other workers to flush their TLBs (startup of 64 ranks).
    if (overlays && (mapping.protection & PROT_WRITE) != 0 && mapping.length <= 16 * page_size) {
      mapping.flags |= MAP_POPULATE;
    }
    if (!overlays && short_of_mappings() && (mapping.protection & PROT_WRITE) == 0) {
      mapping.protection = PROT_READ | PROT_EXEC;
      install(mapping, Region::Kind::file, true);
      return mapping.address;
    }
  }
  install(mapping, Region::Kind::file);
  return mapping.address;
}

Address AddressSpace::place(const Mapping& mapping) const {
  const Address wanted = round_down(mapping.address);
  const bool inside = slot_.holds(wanted, mapping.length);
  const bool vacant = inside && regions_.is_free(wanted, wanted + mapping.length);
  if ((mapping.flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0) {
    require(wanted == mapping.address, EINVAL);
    if (!inside) {
      throw CallError{ENOMEM, fmt::format("cannot map memory at {:#x}, outside the rank's own "
                                          "addresses; a program that needs to must use --native",
                                          wanted)};
    }
    require(vacant || (mapping.flags & MAP_FIXED_NOREPLACE) == 0, EEXIST);
    return wanted;
  }
  require((mapping.flags & MAP_32BIT) == 0, ENOMEM);
  if (vacant && wanted >= slot_.stack_top) return wanted;

  constexpr std::size_t largest_page = std::size_t{1} << 30;
  const std::size_t unit = (mapping.flags & MAP_HUGETLB) != 0 ? largest_page : page_size;
  const std::size_t room = std::min(mapping.length, slots_limit) + unit - page_size;
  if (const auto gap = regions_.find_gap(slot_.stack_top, slot_.executable, room)) {
    return round_up(*gap, unit);
  }
  require(kernel_would_map(mapping.length, mapping.protection, mapping.flags), ENOMEM);
  throw CallError{ENOMEM, fmt::format("cannot map {} MiB more: the rank has outgrown its slot of "
                                      "{} MiB of addresses; run fewer ranks for larger slots",
                                      mapping.length >> 20, (slot_.end - slot_.begin) >> 20)};
}

void AddressSpace::install(const Mapping& mapping, Region::Kind kind, bool merged) {
  explained(host_call(SYS_mmap, mapping.address, mapping.length, mapping.protection,
                      mapping.flags | MAP_FIXED, mapping.fd, mapping.offset));
  regions_.add(mapping.address, {.end = mapping.address + mapping.length,
                                 .protection = mapping.protection,
                                 .kind = kind,
                                 .shared = (mapping.flags & MAP_SHARED) != 0,
                                 .merged = merged,
                                 .offset = mapping.offset,
                                 .path = mapping.path});
}

// A merged object is two mappings instead of five: its read-only segments, and a copy of its data,
// which the kernel joins to the anonymous memory that follows.
bool AddressSpace::install_merged(const Mapping& mapping) {
  constexpr std::size_t most_copied = std::size_t{1} << 20;
  const std::optional<Region> whole = regions_.from(mapping.address);
  if (!whole || !whole->merged || whole->end < mapping.address + mapping.length) return false;
  if ((mapping.protection & PROT_WRITE) == 0) {
    return whole->path == mapping.path && whole->offset == mapping.offset;
  }
  if (mapping.length > most_copied) return false;
  Mapping copy = mapping;
  copy.flags = fixed_anonymous | anonymous_flags(mapping.length);
  copy.fd = -1;
  install(copy, Region::Kind::file, true);
  checked(host_call(SYS_pread64, mapping.fd, mapping.address, mapping.length, mapping.offset));
  return true;
}

// Merging gives up RELRO, so it starts only when a quarter of the share is all but gone.
bool AddressSpace::short_of_mappings() const { return regions_.size() + 8 > mapping_share_ / 4; }

// The kernel joins neighbours only if their flags agree, and the stack has MAP_NORESERVE. Large
// requests stay without, so that it still refuses those that it cannot back.
int AddressSpace::anonymous_flags(std::size_t length) const {
  constexpr std::size_t large = std::size_t{64} << 20;
  return mapping_share_ < 32 && length < large ? MAP_NORESERVE : 0;
}

void AddressSpace::unmap(Address address, std::size_t length) {
  require(address % page_size == 0 && length != 0 && length <= slots_limit, EINVAL);
  const Address begin = std::clamp(address, slot_.begin, slot_.end);
  const Address end = std::clamp(address + round_up(length), begin, slot_.end);
  if (begin == end) return;
  const std::lock_guard lock(mutex_);
  explained(host_call(SYS_munmap, begin, end - begin));
  regions_.remove(begin, end);
}

void AddressSpace::protect(Address address, std::size_t length, int protection) {
  require(address % page_size == 0, EINVAL);
  if (length == 0) return;
  require(slot_.holds(address, length), ENOMEM);
  const Address end = address + round_up(length);
  const std::lock_guard lock(mutex_);
  const std::optional<Region> first = regions_.from(address);
  require(first.has_value(), ENOMEM);
  if (first->merged && end <= first->end && (protection & ~first->protection) == 0) return;
  if ((protection & PROT_GROWSDOWN) != 0) {
    require(first->kind == Region::Kind::stack, EINVAL);
    address = stack_bottom_;
    protection &= ~PROT_GROWSDOWN;
  }
  explained(host_call(SYS_mprotect, address, end - address, protection));
  regions_.protect(address, end, protection);
}

Address AddressSpace::remap(Address address, std::size_t old_length, std::size_t length, int flags,
                            Address target) {
  require(address % page_size == 0 && (flags == 0 || (flags & MREMAP_MAYMOVE) != 0), EINVAL);
  require(slot_.holds(address, old_length), EFAULT);
  old_length = round_up(old_length);
  length = whole_pages(length);
  const std::lock_guard lock(mutex_);
  std::optional<Region> region = regions_.from(address);
  require(region.has_value(), EFAULT);

  const bool fits =
      length <= old_length ||
      (slot_.holds(address, length) && regions_.is_free(address + old_length, address + length));
  if (fits && old_length != 0 && (flags & ~MREMAP_MAYMOVE) == 0) {
    target = explained(host_call(SYS_mremap, address, old_length, length, 0));
  } else {
    require((flags & MREMAP_MAYMOVE) != 0, ENOMEM);
    const bool fixed = (flags & MREMAP_FIXED) != 0;
    target = place({fixed ? target : 0, length, region->protection, fixed ? MAP_FIXED : 0});
    explained(host_call(SYS_mremap, address, old_length, length, flags | MREMAP_FIXED, target));
  }
  if ((flags & MREMAP_DONTUNMAP) == 0) regions_.remove(address, address + old_length);
  region->end = target + length;
  regions_.add(target, *region);
  return target;
}

Address AddressSpace::attach(int id, Address address, int flags) {
  shmid_ds segment{};
  checked(host_call(SYS_shmctl, id, IPC_STAT, &segment));
  if ((flags & SHM_RND) != 0) address = round_down(address);
  const std::size_t length = whole_pages(segment.shm_segsz);
  const int protection = (flags & SHM_RDONLY) != 0 ? PROT_READ : read_write;
  const std::lock_guard lock(mutex_);
  address = place({address, length, protection, address != 0 ? MAP_FIXED : 0});
  explained(host_call(SYS_shmat, id, address, flags));
  regions_.add(address, {address + length, protection, Region::Kind::segment, true});
  return address;
}

void AddressSpace::detach(Address address) {
  const std::lock_guard lock(mutex_);
  const std::optional<Region> region = regions_.from(address);
  require(region && region->kind == Region::Kind::segment, EINVAL);
  checked(host_call(SYS_shmdt, address));
  regions_.remove(address, region->end);
}

void AddressSpace::extend_stack(std::uint64_t limit) {
  constexpr std::size_t least = std::size_t{64} << 10;
  constexpr std::size_t unlimited = std::size_t{64} << 30;
  const std::size_t room = slot_.stack_top - slot_.begin - stack_guard_size;
  std::size_t size = round_up(std::clamp(limit == RLIM_INFINITY ? unlimited : limit, least, room));
  // `ulimit -v` and strict overcommit count a whole stack, where they would count what is used.
  while (limit == RLIM_INFINITY && size > least &&
         !kernel_would_map(size, read_write, MAP_NORESERVE)) {
    size = round_up(size / 16);
  }

  const std::lock_guard lock(mutex_);
  const Address bottom = slot_.stack_top - size;
  if (bottom >= stack_bottom_) return;
  const std::optional<Region> old = regions_.from(stack_bottom_);
  // MAP_STACK keeps huge pages out, but also keeps the kernel from joining it to a neighbour.
  const int flags = fixed_anonymous | MAP_NORESERVE | (anonymous_flags(0) != 0 ? 0 : MAP_STACK);
  install({bottom, stack_bottom_ - bottom, old ? old->protection : read_write, flags},
          Region::Kind::stack);
  stack_bottom_ = bottom;
  // Only on record: glibc takes an unlimited stack to reach the region before it.
  regions_.add(slot_.begin, {.end = bottom, .protection = PROT_NONE});
}

void AddressSpace::start_heap(Address address) { heap_begin_ = heap_end_ = break_ = address; }

Address AddressSpace::set_break(Address address) {
  const std::lock_guard lock(mutex_);
  if (address < heap_begin_ || address > slot_.end || !extend_heap(round_up(address)))
    return break_;
  if (round_up(address) < round_up(break_)) {
    host_call(SYS_madvise, round_up(address), round_up(break_) - round_up(address), MADV_DONTNEED);
  }
  return break_ = address;
}

// Maps ahead of the break, which spares most moves of it a real call.
bool AddressSpace::extend_heap(Address end) {
  constexpr std::size_t slack = std::size_t{256} << 10;
  if (end + slack <= heap_end_) return true;
  end += 2 * slack;
  if (end > slot_.end - stack_guard_size || !regions_.is_free(heap_end_, end)) return false;
  const std::size_t length = end - heap_end_;
  try {
    install({heap_end_, length, read_write, fixed_anonymous | anonymous_flags(length)},
            Region::Kind::heap);
  } catch (const CallError&) {
    return false;
  }
  heap_end_ = end;
  return true;
}

void AddressSpace::clear() {
  if (regions_.size() != 0) unmap(slot_.begin, slot_.end - slot_.begin);
  stack_bottom_ = slot_.stack_top;
}

bool AddressSpace::is_private(Address address) const {
  const std::lock_guard lock(mutex_);
  const std::optional<Region> region = regions_.from(address);
  return region && !region->shared;
}

Regions AddressSpace::regions() const {
  const std::lock_guard lock(mutex_);
  return regions_;
}

}  // namespace vmpi::image

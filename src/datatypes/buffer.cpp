#include "datatypes/buffer.hpp"

#include <algorithm>
#include <array>

#include "datatypes/walk.hpp"
#include "support/error.hpp"

namespace vmpi {
namespace {

/// Runs this long repay a search in the other layout for each of them.
constexpr std::int64_t long_run = 512;
constexpr std::int64_t staging_bytes = 4096;
/// How many members are compared in the hope that two layouts have one shape.
constexpr std::int64_t most_compared_members = 64;

enum class Direction { from_own, to_own };

template <Direction Way>
struct Copy {
  template <typename Place>
  static const Place& target(const Place& own, const Place& other) {
    return Way == Direction::to_own ? own : other;
  }
  template <typename Place>
  static const Place& source(const Place& own, const Place& other) {
    return Way == Direction::to_own ? other : own;
  }

  static void run(Address own, Address other, std::int64_t bytes) {
    copy_bytes(pointer_to(target(own, other)), pointer_to(source(own, other)), bytes);
  }
  static void strip(Strip own, Strip other, std::int64_t count, std::int64_t size) {
    copy_strip(target(own, other), source(own, other), count, size);
  }
  static void grid(Grid own, Grid other, std::int64_t strips, std::int64_t count,
                   std::int64_t size) {
    copy_grid(target(own, other), source(own, other), strips, count, size);
  }
  static void runs(Scattered own, Scattered other, const Sequence& sequence, std::size_t first,
                   std::size_t last) {
    copy_runs(target(own, other), source(own, other), sequence, first, last);
  }
  static void rows(const Rows& own, const Rows& other, const Sequence& fields, std::int64_t count) {
    copy_rows(target(own, other), source(own, other), fields, count);
  }
};

/// Calls `visit(address, position, bytes)` for each run.
template <typename Visit>
struct EachRun {
  Visit run;

  void strip(Strip own, Strip positions, std::int64_t count, std::int64_t size) const {
    for (std::int64_t i = 0; i < count; ++i) run(own[i], positions[i], size);
  }
  void grid(Grid own, Grid positions, std::int64_t strips, std::int64_t count,
            std::int64_t size) const {
    for (std::int64_t i = 0; i < strips; ++i) strip(own[i], positions[i], count, size);
  }
  void runs(Scattered own, Scattered positions, const Sequence& sequence, std::size_t first,
            std::size_t last) const {
    for (std::size_t i = first; i < last; ++i) run(own[i], positions[i], sequence.length(i));
  }
  void rows(const Rows& own, const Rows& positions, const Sequence& fields,
            std::int64_t count) const {
    for (std::int64_t i = 0; i < count; ++i) runs(own[i], positions[i], fields, 0, fields.size());
  }
};

template <typename Visit>
void for_each_run(Placed data, std::int64_t begin, std::int64_t end, Visit visit) {
  Walk<EachRun<Visit>, Packed>({visit}).range(data, {0}, begin, end);
}

/// Places the first `bytes` bytes of a buffer.
Placed place(const std::byte* base, const Datatype& type, std::int64_t bytes) {
  return {address_of(base) + type.map().origin, &type.pattern(bytes)};
}

void pack_placed(Placed from, std::int64_t offset, std::int64_t bytes, Address packed) {
  Walk<Copy<Direction::from_own>, Packed>().range(from, {packed - offset}, offset, offset + bytes);
}

void unpack_placed(Address packed, Placed to, std::int64_t offset, std::int64_t bytes) {
  Walk<Copy<Direction::to_own>, Packed>().range(to, {packed - offset}, offset, offset + bytes);
}

/// Whether one repetition of each is divided into blocks in the same way. Gives up, with a no, once
/// `budget` members are compared.
bool same_shape(const Pattern& a, const Pattern& b, std::int64_t& budget) {
  if (a.size != b.size) return false;
  if (a.inner == b.inner) return true;
  if (a.inner == nullptr || b.inner == nullptr) return false;
  const Sequence& left = *a.inner;
  const Sequence& right = *b.inner;
  if (left.common_length != 0) return left.common_length == right.common_length;
  budget -= std::ssize(left.displacements);
  return budget >= 0 && left.starts == right.starts &&
         std::ranges::equal(left.members, right.members, [&](const Pattern& x, const Pattern& y) {
           return same_shape(x, y, budget);
         });
}

bool has_long_runs(const Pattern& pattern) {
  return pattern.size / long_run >= pattern.runs_per_repetition();
}

[[gnu::noinline]] void copy_staged(Placed from, Placed to, std::int64_t begin, std::int64_t end) {
  alignas(64) std::array<std::byte, staging_bytes> staging;
  for (std::int64_t offset = begin; offset < end; offset += staging_bytes) {
    const std::int64_t bytes = std::min(staging_bytes, end - offset);
    pack_placed(from, offset, bytes, address_of(staging.data()));
    unpack_placed(address_of(staging.data()), to, offset, bytes);
  }
}

void copy_placed(Placed from, Placed to, std::int64_t begin, std::int64_t end) {
  std::int64_t budget = most_compared_members;
  if (same_shape(*from.pattern, *to.pattern, budget)) {
    Walk<Copy<Direction::from_own>, Placed>().range(from, to, begin, end);
  } else if (from.pattern->is_run() || has_long_runs(*from.pattern)) {
    for_each_run(from, begin, end, [to](Address run, std::int64_t offset, std::int64_t bytes) {
      unpack_placed(run, to, offset, bytes);
    });
  } else if (to.pattern->is_run() || has_long_runs(*to.pattern)) {
    for_each_run(to, begin, end, [from](Address run, std::int64_t offset, std::int64_t bytes) {
      pack_placed(from, offset, bytes, run);
    });
  } else {
    copy_staged(from, to, begin, end);
  }
}

}  // namespace

void Buffer::refuse(std::int64_t count, const Datatype& type) {
  fail(MPI_ERR_COUNT, "count {} of a datatype of {} bytes does not fit in 64 bits", count,
       type.size());
}

void pack_typed(const std::byte* base, const Datatype& type, std::int64_t offset,
                std::int64_t bytes, std::byte* packed) {
  if (bytes != 0) pack_placed(place(base, type, offset + bytes), offset, bytes, address_of(packed));
}

void unpack_typed(const std::byte* packed, std::byte* base, const Datatype& type,
                  std::int64_t offset, std::int64_t bytes) {
  if (bytes != 0)
    unpack_placed(address_of(packed), place(base, type, offset + bytes), offset, bytes);
}

std::vector<Run> list_runs(const Buffer& data, std::int64_t offset, std::int64_t bytes) {
  std::vector<Run> runs;
  for_each_run(place(data.base, *data.type, offset + bytes), offset, offset + bytes,
               [&](Address address, std::int64_t position, std::int64_t length) {
                 runs.push_back({address, position, length});
               });
  if (!std::ranges::is_sorted(runs, {}, &Run::position))
    std::ranges::sort(runs, {}, &Run::position);
  return runs;
}

void copy_typed(Buffer from, Buffer to, std::int64_t offset, std::int64_t bytes) {
  if (bytes == 0) return;
  if (from.type == nullptr) return unpack(from.base + offset, to, offset, bytes);
  if (to.type == nullptr) return pack(from, offset, bytes, to.base + offset);
  const std::int64_t end = offset + bytes;
  copy_placed(place(from.base, *from.type, end), place(to.base, *to.type, end), offset, end);
}

}  // namespace vmpi

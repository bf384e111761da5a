// The collectives in which every member waits for every other anyway, for members that share
// memory. Small data crosses the board, in one meeting. Large data goes straight from buffer to
// buffer between two. Small rooted collectives are left to messages, which let members run ahead.
#include "collectives/in_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "collectives/plans.hpp"

namespace vmpi {
namespace {

using Kind = Arguments::Kind;
using Range = Arguments::Range;

/// Reductions work on this much of each operand at a time, so that partial results stay in cache.
constexpr std::int64_t tile_bytes = 4096;

/// Reduces the operands of members [first, first + count) in the order of the tree in trees.hpp.
/// Returns where the result is: `partials`, unless there is one member. Each level of the tree
/// takes another `stride` bytes there.
template <typename OperandOf>
const std::byte* reduce_members(Kernel kernel, std::int64_t elements, const OperandOf& operand_of,
                                int first, int count, std::byte* partials, std::int64_t stride) {
  if (count == 1) return operand_of(first);
  const auto left_count = static_cast<int>(std::bit_floor(static_cast<unsigned>(count - 1)));
  const std::byte* left = left_count == 1 ? operand_of(first)
                                          : reduce_members(kernel, elements, operand_of, first,
                                                           left_count, partials, stride);
  const std::byte* right = reduce_members(kernel, elements, operand_of, first + left_count,
                                          count - left_count, partials + stride, stride);
  kernel(left, right, partials, elements);
  return partials;
}

/// Reduces a range of the members' inputs, and gives each tile of the result to `store`.
template <typename Store>
void reduce_inputs(Meeting& self, Range range, Store store) {
  if (range.count == 0) return;
  [[maybe_unused]] const DefaultFloatingPoint mode;
  const Reducer& reducer = self.arguments().reducer;
  const std::int64_t extent = reducer.type().extent();
  const std::int64_t per_tile = std::min(tile_bytes / extent, range.count);
  const std::int64_t stride = per_tile * extent;
  const PooledBlock partials(self.pool(),
                             stride * std::bit_width(static_cast<unsigned>(self.size())));
  for (std::int64_t done = 0; done < range.count; done += per_tile) {
    const Range tile{range.first + done, std::min(per_tile, range.count - done)};
    const auto operand_of = [&](int member) {
      return static_cast<const std::byte*>(self.arguments_of(member).input) + tile.first * extent;
    };
    const std::byte* result = reduce_members(reducer.kernel(), tile.count, operand_of, 0,
                                             self.size(), partials.data(), stride);
    store(tile, Buffer::of(result, tile.count, reducer.type()));
  }
}

/// Our share of a vector that all members reduce together. A short one is shared among fewer
/// members, spread evenly over the ranks and so over the workers.
Range share_of(const Meeting& self) {
  constexpr std::int64_t line = 64;
  const Arguments& call = self.arguments();
  const std::int64_t extent = call.reducer.type().extent();
  const std::int64_t size = self.size();
  const std::int64_t shares =
      std::clamp<std::int64_t>(call.count * extent / (tile_bytes / 2), 1, size);
  const std::int64_t share = self.rank() * shares / size;
  if (self.rank() != 0 && (self.rank() - 1) * shares / size == share) return {};
  const std::int64_t unit = std::max<std::int64_t>(line / extent, 1);
  const std::int64_t length = (call.count + shares * unit - 1) / (shares * unit) * unit;
  const std::int64_t first = std::min(share * length, call.count);
  return {first, std::min(length, call.count - first)};
}

std::int64_t vector_bytes(const Arguments& call) {
  return call.count * call.reducer.type().extent();
}

constexpr Agenda barrier{};

constexpr Agenda small_allreduce{
    .before =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          self.transfer(call.elements(call.input),
                        call.elements(self.board() + self.place() * vector_bytes(call)));
        },
    .conclude =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          reduce_board(call.reducer.kernel(), self.board(), self.attendees(), call.count,
                       vector_bytes(call));
        },
    .after =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          self.transfer(call.elements(self.board()), call.elements(call.output));
        },
};

constexpr Agenda shared_reduction{
    .after =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          const int first = call.root;
          const int end = call.kind == Kind::reduce ? first + 1 : self.size();
          reduce_inputs(self, share_of(self), [&](Range tile, const Buffer& result) {
            for (int member = first; member < end; ++member)
              self.transfer(result, call.elements(self.arguments_of(member).output, tile));
          });
        },
    .visits = true,
};

constexpr Agenda climbing_reduction{.before = climb, .after = claim_result};

const Agenda* large_reduction_for(const Communicator& communicator, const Arguments& call) {
  constexpr std::int64_t fits_cache = 512 << 10;
  constexpr int many = 4;
  const int workers = communicator.endpoint().rank().scheduler().worker_count();
  const bool climbs = communicator.size() >= many * workers && vector_bytes(call) <= fits_cache;
  return climbs ? &climbing_reduction : &shared_reduction;
}

constexpr Agenda reduce_scatter{
    .before =
        [](Meeting& self) {
          if (self.arguments().in_place) self.copy_input();
        },
    .after =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          const Range mine = call.segment(self.rank(), self.size());
          reduce_inputs(self, mine, [&](Range tile, const Buffer& result) {
            self.transfer(result,
                          call.elements(call.output, {tile.first - mine.first, tile.count}));
          });
        },
    .visits = true,
};

constexpr Agenda small_allgather{
    .before =
        [](Meeting& self) {
          const Arguments& call = self.arguments();
          const std::int64_t bytes = call.receive[0].bytes;
          self.transfer(call.send[0],
                        Buffer::contiguous(self.board() + self.rank() * bytes, bytes));
        },
    .after =
        [](Meeting& self) {
          const Buffer all = self.arguments().receive.joined(self.size());
          unpack(self.board(), all, 0, all.bytes);
        },
};

/// With a copy each, splitting a communicator would take memory in proportion to its size squared.
constexpr Agenda shared_allgather{
    .before =
        [](Meeting& self) {
          reinterpret_cast<std::uint64_t*>(self.board())[self.rank()] = *self.arguments().word;
        },
    .conclude =
        [](Meeting& self) {
          const std::size_t bytes = self.size() * sizeof(std::uint64_t);
          SharedVector* words = SharedVector::make(self.pool(), bytes);
          std::memcpy(words->data(), self.board(), bytes);
          publish_result(self, words);
        },
    .after = claim_result,
};

/// Serves allgather too, whose one send buffer stands for every member's block. Each member starts
/// with a different source, so that workers do not all want the same memory at once.
constexpr Agenda pull_blocks{
    .after =
        [](Meeting& self) {
          const Blocks& incoming = self.arguments().receive;
          for (int step = 0, source = self.rank(); step < self.size(); ++step) {
            self.transfer(self.arguments_of(source).send[self.rank()], incoming[source]);
            if (++source == self.size()) source = 0;
          }
        },
    .visits = true,
};

}  // namespace

void reduce_board(Kernel kernel, std::byte* board, int members, std::int64_t count,
                  std::int64_t bytes) {
  [[maybe_unused]] const DefaultFloatingPoint mode;
  for (int width = 1; width < members; width *= 2) {
    for (int left = 0; left + width < members; left += 2 * width) {
      std::byte* partial = board + left * bytes;
      kernel(partial, partial + width * bytes, partial, count);
    }
  }
}

const Agenda* agenda_for(const Communicator& communicator, const Arguments& call) {
  const MeetingPlace* place = communicator.meeting_place();
  if (place == nullptr) return nullptr;
  // A user's operator must run as its own rank, and kernels take only predefined datatypes.
  const auto reducible = [&] {
    return call.reducer.kernel() != nullptr && call.reducer.type().is_predefined();
  };
  if (call.kind == Kind::barrier && call.count == 0 && is_local_pair(communicator)) return nullptr;
  if (call.kind == Kind::barrier) return call.count == 0 ? &barrier : &small_allreduce;
  if (place->members() != communicator.size()) {
    const bool small =
        call.kind == Kind::allreduce && reducible() && place->has_room(vector_bytes(call));
    return small && reduces_by_cluster(communicator.clusters(), call.reducer) ? &small_allreduce
                                                                              : nullptr;
  }
  switch (call.kind) {
    case Kind::allgather:
      if (call.word) return &shared_allgather;
      return call.receive.uniform() && place->has_room(call.receive[0].bytes) ? &small_allgather
                                                                              : &pull_blocks;
    case Kind::alltoall: return &pull_blocks;
    case Kind::allreduce:
      if (!reducible()) return nullptr;
      return place->has_room(vector_bytes(call)) ? &small_allreduce
                                                 : large_reduction_for(communicator, call);
    case Kind::reduce:
      return reducible() && vector_bytes(call) > Endpoint::fetch_limit / 8
                 ? large_reduction_for(communicator, call)
                 : nullptr;
    case Kind::reduce_scatter: return reducible() ? &reduce_scatter : nullptr;
    default: return nullptr;
  }
}

}  // namespace vmpi

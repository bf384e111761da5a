// One member's part in a collective: what it is to do, whichever way it is then done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collectives/blocks.hpp"
#include "collectives/reducer.hpp"
#include "communicators/communicator.hpp"
#include "matching/request.hpp"

namespace vmpi {

class Callbacks;

/// What a call asks for, with MPI_IN_PLACE resolved.
struct Arguments {
  enum class Kind : std::uint8_t {
    barrier,
    bcast,
    gather,
    scatter,
    allgather,
    alltoall,
    neighbors,  ///< a block for each neighbour in the topology, in place of each member
    reduce,
    allreduce,
    reduce_scatter,
    scan,
    exscan,
  };

  /// Elements [first, first + count) of a reduction's vector.
  struct Range {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  /// The part of the result that reduce_scatter gives a member.
  [[nodiscard]] Range segment(int member, int members) const {
    if (segment_ends.empty()) return {member * (count / members), count / members};
    const std::int64_t first = member == 0 ? 0 : segment_ends[member - 1];
    return {first, segment_ends[member] - first};
  }

  /// A range of the vector at `address`.
  [[nodiscard]] Buffer elements(const void* address, Range range) const {
    const Datatype& type = reducer.type();
    return Buffer::of(pointer_to(address_of(address) + range.first * type.extent()), range.count,
                      type);
  }
  [[nodiscard]] Buffer elements(const void* address) const { return elements(address, {0, count}); }

  Kind kind = Kind::barrier;
  bool in_place = false;
  int root = 0;

  // Data movement. A side that has a single buffer gives it for every member. A broadcast's is
  // `receive`; an all-to-all in place has no `send`.
  Blocks send{};
  Blocks receive{};

  // Reductions.
  const void* input = nullptr;
  void* output = nullptr;
  std::int64_t count = 0;
  Reducer reducer{};
  std::vector<std::int64_t> segment_ends{};  ///< empty if the segments are equal

  /// Makes it an allgather of this one word, in place of `send` and `receive`, whose result is
  /// Collective::gathered_words. The members of a process may then share one copy of that.
  std::optional<std::uint64_t> word{};
};

class Collective : public Operation {
 public:
  /// Makes an inactive request for the collective. Its operation may be started once, or any number
  /// of times if it is `persistent`. Members must make their requests in the same order.
  static Request& make(Worker& here, Communicator& communicator, Callbacks& callbacks,
                       Arguments&& arguments, bool persistent);

  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] const Communicator& communicator() const { return communicator_; }
  [[nodiscard]] BlockPool& pool() const { return communicator_.endpoint().rank().worker().pool(); }
  [[nodiscard]] const Clusters& clusters() const { return communicator_.clusters(); }
  [[nodiscard]] int rank() const { return communicator_.rank(); }
  [[nodiscard]] int size() const { return communicator_.size(); }

  [[nodiscard]] virtual const std::byte* gathered_words() const {
    return arguments_.receive[0].base;
  }

  /// Memory that lasts as long as the collective.
  std::byte* scratch(std::int64_t bytes);

  /// The address of such memory laid out for the reduction's vector.
  void* scratch_vector();

  /// Copies a whole buffer, and notes an error if it does not fit.
  void transfer(const Buffer& from, const Buffer& to) {
    if (from.bytes > to.bytes) [[unlikely]] {
      outcome_ = {.bytes = from.bytes, .error = MPI_ERR_TRUNCATE};
    } else if (from.base != to.base || from.type != to.type) {
      copy(from, to, 0, from.bytes);
    }
  }

  void dispose() final;

 protected:
  Collective(Communicator& communicator, Arguments&& arguments, std::size_t block_size);

  /// Sets aside the data of an all-to-all in place. Call it at each start.
  void snapshot() {
    if (arguments_.in_place && arguments_.kind == Arguments::Kind::alltoall) [[unlikely]]
      copy_to_send_blocks();
  }

  Communicator& communicator_;
  Arguments arguments_;

 private:
  struct alignas(16) Scratch {
    Scratch* next;
    std::size_t block_size;
  };

  void make_room_for_words();
  void copy_to_send_blocks();

  Scratch* scratch_ = nullptr;
  std::size_t block_size_;
};

}  // namespace vmpi

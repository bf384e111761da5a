#include "collectives/collective.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "collectives/in_memory.hpp"
#include "collectives/meeting.hpp"
#include "collectives/plans.hpp"
#include "collectives/schedule.hpp"

namespace vmpi {

Request& Collective::make(Worker& here, Communicator& communicator, Callbacks& callbacks,
                          Arguments&& arguments, bool persistent) {
  RequestTable& requests = communicator.endpoint().requests();
  const int tag =
      persistent ? communicator.next_persistent_tag() : communicator.next_collective_tag();
  // Meetings go by the order of starting, which for persistent collectives differs among members.
  if (const Agenda* agenda = persistent ? nullptr : agenda_for(communicator, arguments)) {
    auto* meeting = new (here.pool().take(sizeof(Meeting)))
        Meeting(communicator, std::move(arguments), tag, callbacks, *agenda);
    return requests.take(*meeting, communicator);
  }
  auto* schedule = new (here.pool().take(sizeof(Schedule)))
      Schedule(communicator, std::move(arguments), tag, callbacks);
  Request& request = requests.take(*schedule, communicator);
  request.persistent = persistent;
  if (schedule->arguments_.word) schedule->make_room_for_words();
  plan_collective(*schedule);
  return request;
}

Collective::Collective(Communicator& communicator, Arguments&& arguments, std::size_t block_size)
    : communicator_(communicator), arguments_(std::move(arguments)), block_size_(block_size) {
  if (!arguments_.in_place || arguments_.kind != Arguments::Kind::alltoall) return;
  std::byte* space = scratch(arguments_.receive.total_bytes(size()));
  if (arguments_.receive.uniform()) {
    const std::int64_t bytes = arguments_.receive[0].bytes;
    arguments_.send = Blocks(Buffer::contiguous(space, bytes), bytes);
    return;
  }
  for (int member = 0; member < size(); ++member) {
    arguments_.send.add(Buffer::contiguous(space, arguments_.receive[member].bytes));
    space += arguments_.receive[member].bytes;
  }
}

void Collective::make_room_for_words() {
  constexpr std::int64_t bytes = sizeof(std::uint64_t);
  arguments_.send = Blocks(Buffer::contiguous(&*arguments_.word, bytes));
  arguments_.receive = Blocks(Buffer::contiguous(scratch(size() * bytes), bytes), bytes);
}

void Collective::copy_to_send_blocks() {
  for (int member = 0; member < size(); ++member)
    transfer(arguments_.receive[member], arguments_.send[member]);
}

std::byte* Collective::scratch(std::int64_t bytes) {
  const std::size_t block_size = sizeof(Scratch) + bytes;
  scratch_ = new (pool().take(block_size)) Scratch{scratch_, block_size};
  return reinterpret_cast<std::byte*>(scratch_ + 1);
}

void* Collective::scratch_vector() {
  // A user's operator may copy whole elements, padding included, and expects them aligned.
  constexpr std::int64_t alignment = alignof(Scratch);
  const Datatype& type = arguments_.reducer.type();
  const std::int64_t last = std::max<std::int64_t>(arguments_.count - 1, 0) * type.extent();
  const std::int64_t data_end = type.true_lower_bound() + type.true_extent();
  const std::int64_t lowest =
      (type.true_lower_bound() + std::min<std::int64_t>(last, 0)) & -alignment;
  const std::int64_t highest =
      data_end + std::max<std::int64_t>(last, 0) +
      std::clamp<std::int64_t>(type.lower_bound() + type.extent() - data_end, 0, 4096);
  return pointer_to(address_of(scratch(highest - lowest)) - lowest);
}

void Collective::dispose() {
  BlockPool& pool = this->pool();
  while (scratch_ != nullptr) {
    Scratch* block = std::exchange(scratch_, scratch_->next);
    pool.give(block, block->block_size);
  }
  const std::size_t block_size = block_size_;
  this->~Collective();
  pool.give(this, block_size);
}

}  // namespace vmpi

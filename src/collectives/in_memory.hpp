#pragma once

#include "collectives/meeting.hpp"

namespace vmpi {

/// The barrier of two members is an empty message each way. Those cross, where the two steps of a
/// meeting would follow each other (smp/put_fence).
inline bool is_local_pair(const Communicator& communicator) {
  return communicator.size() == 2 && communicator.meeting_place() != nullptr;
}

/// How to do the collective by meeting, or null if it is to be done by messages. All the members
/// of a correct program get the same answer.
const Agenda* agenda_for(const Communicator& communicator, const Arguments& call);

/// Reduces the vectors of `bytes` bytes that lie side by side on `board` into the first of them.
void reduce_board(Kernel kernel, std::byte* board, int members, std::int64_t count,
                  std::int64_t bytes);

}  // namespace vmpi

#pragma once

#include "collectives/meeting.hpp"

namespace vmpi {

/// How to do the collective by meeting, or null if it is to be done by messages. All the members
/// of a correct program get the same answer.
const Agenda* agenda_for(const Communicator& communicator, const Arguments& call);

/// Reduces the vectors of `bytes` bytes that lie side by side on `board` into the first of them.
void reduce_board(Kernel kernel, std::byte* board, int members, std::int64_t count,
                  std::int64_t bytes);

}  // namespace vmpi

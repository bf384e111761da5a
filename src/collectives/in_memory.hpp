#pragma once

#include "collectives/meeting.hpp"

namespace vmpi {

/// How to do the collective by meeting, or null if it is to be done by messages. All the members
/// of a correct program get the same answer.
const Agenda* agenda_for(const Communicator& communicator, const Arguments& call);

}  // namespace vmpi

#pragma once

#include <string>

#include "api/rank_state.hpp"
#include "api/waits.hpp"

namespace vmpi::api {

/// A wait in words, for the deadlock report.
std::string describe(RankState& self, const Wait& wait);

}  // namespace vmpi::api

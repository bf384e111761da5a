#pragma once

#include <functional>
#include <string>
#include <vector>

#include "transport/bootstrap.hpp"

namespace vmpi::transport {

using Fields = std::vector<std::string>;

/// One step of start-up that all processes take together. Runs `step`, and returns what it gave in
/// each process. If it threw in any, throws the same std::runtime_error in all, so that none is
/// left waiting.
std::vector<Fields> roll_call(Bootstrap& bootstrap, const std::function<Fields()>& step);

}  // namespace vmpi::transport

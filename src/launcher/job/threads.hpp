#pragma once

#include <functional>
#include <thread>

#include "transport/quarantine.hpp"

namespace vmpi::launcher {

/// A thread that blocks every signal. The handlers that images install expect to run on a worker,
/// and a native program's on one of its own threads.
inline std::jthread service_thread(std::function<void()> body) {
  const transport::SignalsBlocked blocked;
  return std::jthread(std::move(body));
}

}  // namespace vmpi::launcher

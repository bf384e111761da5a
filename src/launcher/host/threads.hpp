#pragma once

#include <functional>

namespace vmpi::launcher {

/// Runs `body` on a thread that lasts as long as the process. It blocks every signal, since
/// the handlers that images install expect to run on a worker.
void start_service_thread(std::function<void()> body);

}  // namespace vmpi::launcher

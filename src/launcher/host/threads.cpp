#include "launcher/host/threads.hpp"

#include <csignal>
#include <thread>

namespace vmpi::launcher {

void start_service_thread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(body)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace vmpi::launcher

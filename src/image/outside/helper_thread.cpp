#include "image/outside/helper_thread.hpp"

#include <pthread.h>

#include <memory>

#include "image/machine/host.hpp"

namespace vmpi::image {
namespace {

void* run_helper(void* argument) {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, interrupt_signal);
  pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
  const std::unique_ptr<std::function<void()>> body(static_cast<std::function<void()>*>(argument));
  (*body)();
  return nullptr;
}

}  // namespace

void start_helper_thread(const cpu_set_t& cpus, std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setaffinity_np(&attributes, sizeof cpus, &cpus);
  // Stacks without guards join into one mapping, and every rank may have a helper at once.
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  pthread_attr_setguardsize(&attributes, 0);
  sigset_t all;
  sigfillset(&all);
  pthread_attr_setsigmask_np(&attributes, &all);

  auto owned = std::make_unique<std::function<void()>>(std::move(body));
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run_helper, owned.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw CallError{ENOMEM, "cannot start a thread to wait in a system call"};
  static_cast<void>(owned.release());
}

}  // namespace vmpi::image

#include "transport/alarm.hpp"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "runtime/worker.hpp"
#include "transport/quarantine.hpp"

namespace vmpi::transport {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_delay = 120us;
constexpr Duration shortest_delay = 60us;
constexpr Duration imminent = 30us;

/// Every core may be busy with a rank. Since Linux 6.12, a waking thread with a shorter time slice
/// than the running one takes the core at once. Older kernels ignore the request.
void ask_for_short_slices() {
  struct {  // sched_attr in sched_setattr(2)
    std::uint32_t size = 48;
    std::uint32_t policy = SCHED_OTHER;
    std::uint64_t flags = 0;
    std::int32_t nice = getpriority(PRIO_PROCESS, 0);
    std::uint32_t priority = 0;
    std::uint64_t runtime = 100'000;  // nanoseconds; the least allowed
    std::uint64_t deadline = 0;
    std::uint64_t period = 0;
  } attributes;
  if (sched_getscheduler(0) == SCHED_OTHER) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Alarm::Alarm()
    : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create") {}

void Alarm::set() {
  wanted_.store(true);  // before the clock is read, or the timer could expire in between
  const Time now = Clock::now();
  if (expiry_ - now >= shortest_delay) return;
  expiry_ = now + longest_delay;
  start_timer(longest_delay);
}

void Alarm::tidy(Time now) {
  if (expiry_ <= now || expiry_ - now > imminent) return;
  expiry_ = Time();
  start_timer(Duration::zero());
}

void Alarm::start_timer(Duration delay) {
  const EngineScope scope;
  const itimerspec setting{{}, to_timespec(delay)};
  timerfd_settime(timer_.number(), 0, &setting, nullptr);
}

AlarmThread::AlarmThread(std::vector<Client> clients) : clients_(std::move(clients)) {
  const SignalsBlocked blocked;
  thread_ = std::jthread([this] { run(); });
}

void AlarmThread::run() {
  pthread_setname_np(pthread_self(), "vmpi-alarm");
  ask_for_short_slices();
  std::vector<pollfd> watched;
  for (const Client& client : clients_)
    watched.push_back({client.alarm->timer_.number(), POLLIN, 0});
  watched.push_back({stop_.number(), POLLIN, 0});
  while (watched.back().revents == 0) {
    if (poll(watched.data(), watched.size(), -1) <= 0) continue;
    for (std::size_t i = 0; i < clients_.size(); ++i) {
      std::uint64_t expiries = 0;
      if (watched[i].revents == 0 || read(watched[i].fd, &expiries, sizeof expiries) < 0) continue;
      if (clients_[i].alarm->wanted_.load()) clients_[i].worker->interrupt();
    }
  }
}

}  // namespace vmpi::transport

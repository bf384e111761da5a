#include "image/outside/reactor.hpp"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "image/outside/helper_thread.hpp"

namespace vmpi::image {

Reactor::Watch Reactor::when_ready(int fd, std::uint32_t events, Callback callback) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = add({std::move(callback), fd, events});
  by_fd_[fd].insert(id);
  update_interest(fd);
  return {*this, id};
}

Reactor::Watch Reactor::at(Time time, Callback callback) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t id = add({.callback = std::move(callback), .time = time});
  by_time_.emplace(time, id);
  if (by_time_.begin()->second == id) set_alarm(time);
  return {*this, id};
}

void Reactor::stop() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  if (running_) set_alarm(Clock::now());
  stopped_.wait(lock, [this] { return !running_; });
}

std::uint64_t Reactor::add(Entry entry) {
  if (!running_ && !stopping_) {
    epoll_ = HostFd(host_call(SYS_epoll_create1, EPOLL_CLOEXEC));
    alarm_ = HostFd(host_call(SYS_timerfd_create, CLOCK_MONOTONIC, TFD_CLOEXEC));
    epoll_event event{EPOLLIN | EPOLLET, {.fd = alarm_.get()}};
    checked(host_call(SYS_epoll_ctl, epoll_.get(), EPOLL_CTL_ADD, alarm_.get(), &event));
    start_helper_thread(cpus_, [this] { run(); });
    running_ = true;
  }
  entries_.emplace(next_id_, std::move(entry));
  return next_id_++;
}

void Reactor::cancel(std::uint64_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  const int fd = found->second.fd;
  take(id);
  if (fd >= 0) update_interest(fd);
}

Reactor::Callback Reactor::take(std::uint64_t id) {
  Entry entry = std::move(entries_.extract(id).mapped());
  if (entry.fd >= 0) {
    by_fd_[entry.fd].erase(id);
  } else {
    by_time_.erase({entry.time, id});
  }
  return std::move(entry.callback);
}

void Reactor::update_interest(int fd) {
  const std::set<std::uint64_t>& ids = by_fd_[fd];
  if (ids.empty()) {
    by_fd_.erase(fd);
    host_call(SYS_epoll_ctl, epoll_.get(), EPOLL_CTL_DEL, fd, nullptr);
    return;
  }
  epoll_event event{0, {.fd = fd}};
  for (const std::uint64_t id : ids) event.events |= entries_.at(id).events;
  if (host_call(SYS_epoll_ctl, epoll_.get(), EPOLL_CTL_ADD, fd, &event) == -EEXIST) {
    host_call(SYS_epoll_ctl, epoll_.get(), EPOLL_CTL_MOD, fd, &event);
  }
}

void Reactor::set_alarm(Time time) {
  // Zero would disarm it.
  const itimerspec setting{{}, to_timespec(std::max(time.time_since_epoch(), Duration(1)))};
  host_call(SYS_timerfd_settime, alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

std::vector<Reactor::Callback> Reactor::take_due(int fd, std::uint32_t events,
                                                 std::uint64_t first_new_id) {
  std::vector<Callback> due;
  if (fd == alarm_.get()) {
    const Time now = Clock::now();
    while (!by_time_.empty() && by_time_.begin()->first <= now) {
      due.push_back(take(by_time_.begin()->second));
    }
    if (!by_time_.empty()) set_alarm(by_time_.begin()->first);
    return due;
  }
  for (const std::uint64_t id : std::set(by_fd_[fd])) {
    // The event may be that of a closed descriptor with the same number. If not, it comes again.
    if (id >= first_new_id) break;
    if (((entries_.at(id).events | EPOLLERR | EPOLLHUP) & events) != 0) due.push_back(take(id));
  }
  update_interest(fd);
  return due;
}

void Reactor::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const std::uint64_t first_new_id = next_id_;
    lock.unlock();
    epoll_event event{};
    const long count = host_call(SYS_epoll_wait, epoll_.get(), &event, 1, -1);
    lock.lock();
    if (count != 1 || stopping_) continue;
    const std::vector<Callback> due = take_due(event.data.fd, event.events, first_new_id);
    lock.unlock();
    for (const Callback& callback : due) callback();
    lock.lock();
  }
  running_ = false;
  stopped_.notify_all();
}

}  // namespace vmpi::image

// poll, select and epoll: each asks the kernel without waiting, and parks if nothing is ready.
#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>

#include "image/calls/calls.hpp"
#include "image/calls/durations.hpp"

namespace vmpi::image {
namespace {

void start_timeout_in_milliseconds(Thread& thread, int timeout) {
  if (timeout >= 0) thread.set_timeout(std::chrono::milliseconds(timeout));
}

// Fills in `revents`, and returns how many have some.
long poll_now(Process& process, std::vector<pollfd>& asked) {
  std::vector<File> files;
  std::vector<pollfd> real;
  for (const pollfd& question : asked) {
    const File& file = files.emplace_back(process.descriptors.find(question.fd));
    real.push_back({file ? file->host.get() : -1, question.events, 0});
  }
  checked(host_call(SYS_poll, real.data(), real.size(), 0));
  for (std::size_t i = 0; i < asked.size(); ++i) {
    asked[i].revents = asked[i].fd >= 0 && !files[i] ? POLLNVAL : real[i].revents;
  }
  return std::count_if(asked.begin(), asked.end(),
                       [](const pollfd& one) { return one.revents != 0; });
}

// What to return when nothing is ready.
long wait_for_any(Thread& thread, const std::vector<pollfd>& asked) {
  const long outcome = thread.block(Restart::never);
  if (outcome != must_wait) return outcome;
  if (thread.timed_out()) return 0;
  for (const pollfd& question : asked) {
    if (const File file = thread.process.descriptors.find(question.fd)) {
      thread.watch(file, static_cast<std::uint16_t>(question.events));
    }
  }
  expect_children(thread);
  return must_wait;
}

long poll_descriptors(Thread& thread, User<pollfd> questions, unsigned count) {
  require(count <= thread.process.limit(RLIMIT_NOFILE).rlim_cur, EINVAL);
  std::vector<pollfd> asked = questions.read(count);
  const long ready = poll_now(thread.process, asked);
  questions.write(asked);
  return ready != 0 ? ready : wait_for_any(thread, asked);
}

// The sets are for reading, writing and exceptions.
long select_descriptors(Thread& thread, int count, const std::array<User<std::uint64_t>, 3>& sets) {
  constexpr std::array<short, 3> asks{POLLIN, POLLOUT, POLLPRI};
  constexpr std::array<short, 3> answers{POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
  require(count >= 0, EINVAL);
  // Programs pass the limit on descriptors for `count`, and rely on the kernel to read less.
  const Descriptors::Table table = thread.process.descriptors.table();
  count = std::min<long>(count, round_up(table.empty() ? 1 : table.rbegin()->first + 1, 64));
  const std::size_t words = round_up(count, 64) / 64;

  std::vector<pollfd> asked;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    if (!sets[set]) continue;
    const std::vector<std::uint64_t> bits = sets[set].read(words);
    for (int fd = 0; fd < count; ++fd) {
      if ((bits[fd / 64] >> fd % 64 & 1) != 0) asked.push_back({fd, asks[set], 0});
    }
  }
  poll_now(thread.process, asked);

  long ready = 0;
  std::array<std::vector<std::uint64_t>, 3> results;
  results.fill(std::vector<std::uint64_t>(words));
  for (const pollfd& one : asked) {
    require(one.revents != POLLNVAL, EBADF);
    const std::size_t set = std::find(asks.begin(), asks.end(), one.events) - asks.begin();
    if ((one.revents & answers[set]) == 0) continue;
    results[set][one.fd / 64] |= std::uint64_t{1} << one.fd % 64;
    ++ready;
  }
  // A hang-up that select does not report would end each wait at once.
  std::erase_if(asked, [](const pollfd& one) { return one.revents != 0; });
  if (ready == 0) ready = wait_for_any(thread, asked);
  for (std::size_t set = 0; ready >= 0 && set < sets.size(); ++set) {
    if (sets[set]) sets[set].write(results[set]);
  }
  return ready;
}

long wait_for_events(Thread& thread, int fd, Address events, int most) {
  const File file = thread.process.descriptors.at(fd);
  const long ready = host_call(SYS_epoll_wait, file->host.get(), events, most, 0);
  return ready != 0 ? ready : wait_for_any(thread, {{fd, POLLIN, 0}});
}

}  // namespace

long sys_poll(Thread& thread, User<pollfd> questions, unsigned count, int timeout) {
  start_timeout_in_milliseconds(thread, timeout);
  return poll_descriptors(thread, questions, count);
}

long sys_ppoll(Thread& thread, User<pollfd> questions, unsigned count, User<timespec> timeout,
               User<SignalSet> mask) {
  start_timeout(thread, timeout);
  wait_under_mask(thread, mask);
  return poll_descriptors(thread, questions, count);
}

long sys_select(Thread& thread, int count, User<std::uint64_t> in, User<std::uint64_t> out,
                User<std::uint64_t> exceptions, User<timeval> timeout) {
  if (timeout && !thread.wait.deadline) thread.set_timeout(to_duration(timeout.read()));
  const long result = select_descriptors(thread, count, {in, out, exceptions});
  if (timeout && result != must_wait) timeout.try_write(to_timeval(thread.time_left()));
  return result;
}

long sys_pselect6(Thread& thread, int count, User<std::uint64_t> in, User<std::uint64_t> out,
                  User<std::uint64_t> exceptions, User<timespec> timeout, User<Address> mask) {
  start_timeout(thread, timeout);
  if (mask) wait_under_mask(thread, User<SignalSet>(mask.read()));
  const long result = select_descriptors(thread, count, {in, out, exceptions});
  if (timeout && result != must_wait) timeout.try_write(to_timespec(thread.time_left()));
  return result;
}

long sys_epoll_wait(Thread& thread, int fd, Address events, int most, int timeout) {
  return sys_epoll_pwait(thread, fd, events, most, timeout, {});
}

long sys_epoll_pwait(Thread& thread, int fd, Address events, int most, int timeout,
                     User<SignalSet> mask) {
  start_timeout_in_milliseconds(thread, timeout);
  return sys_epoll_pwait2(thread, fd, events, most, {}, mask);
}

long sys_epoll_pwait2(Thread& thread, int fd, Address events, int most, User<timespec> timeout,
                      User<SignalSet> mask) {
  start_timeout(thread, timeout);
  wait_under_mask(thread, mask);
  return wait_for_events(thread, fd, events, most);
}

}  // namespace vmpi::image

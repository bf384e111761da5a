// Times as system calls take and give them.
#pragma once

#include <sys/time.h>

#include <algorithm>
#include <ctime>

#include "image/kernel/thread.hpp"
#include "image/machine/user.hpp"

namespace vmpi::image {

/// Throws EINVAL for a malformed time, and cuts a huge one short so that sums do not overflow.
inline Duration to_duration(const timespec& time) {
  constexpr time_t longest = time_t{1} << 32;
  require(time.tv_sec >= 0 && time.tv_nsec >= 0 && time.tv_nsec < std::nano::den, EINVAL);
  return std::chrono::seconds(std::min(time.tv_sec, longest)) +
         std::chrono::nanoseconds(time.tv_nsec);
}

inline Duration to_duration(const timeval& time) {
  require(time.tv_usec >= 0 && time.tv_usec < std::micro::den, EINVAL);
  return to_duration(timespec{time.tv_sec, time.tv_usec * 1000});
}

inline timeval to_timeval(Duration duration) {
  const timespec time = to_timespec(duration);
  return {time.tv_sec, time.tv_nsec / 1000};
}

/// Reads a clock by the id that the rank has for it.
Duration read_clock(Thread& thread, int clock);

/// Starts a call's timeout, unless `timeout` is null or an earlier attempt did.
inline void start_timeout(Thread& thread, User<timespec> timeout) {
  if (timeout && !thread.wait.deadline) thread.set_timeout(to_duration(timeout.read()));
}

/// The same for a timeout that is a time on `clock`.
inline void start_timeout_at(Thread& thread, User<timespec> time, int clock) {
  if (time && !thread.wait.deadline) {
    thread.set_timeout(to_duration(time.read()) - read_clock(thread, clock));
  }
}

}  // namespace vmpi::image

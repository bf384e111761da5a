// Clocks, sleeps and timers. A rank's CPU clocks count the time that its fibers have run.
#include <sys/times.h>
#include <unistd.h>

#include "image/calls/calls.hpp"
#include "image/calls/durations.hpp"

namespace vmpi::image {
namespace {

RankClock clock_named(const Thread& thread, int id) {
  if (id == CLOCK_PROCESS_CPUTIME_ID) return {RankClock::Kind::process_cpu};
  if (id == CLOCK_THREAD_CPUTIME_ID) return {RankClock::Kind::thread_cpu, thread.id};
  if (id >= 0) return {RankClock::Kind::shared, id};
  // clock_getcpuclockid and pthread_getcpuclockid make (~owner << 3 | flags).
  constexpr int of_thread = 4;
  const int owner = ~(id >> 3);
  if ((id & of_thread) != 0) return {RankClock::Kind::thread_cpu, owner == 0 ? thread.id : owner};
  if (owner == 0 || owner == thread.process.id) return {RankClock::Kind::process_cpu};
  return {RankClock::Kind::shared, id};
}

template <typename Setting>
Timers::Setting to_setting(const Setting& given) {
  return {to_duration(given.it_value), to_duration(given.it_interval)};
}

itimerval to_itimerval(Timers::Setting setting) {
  return {to_timeval(setting.interval), to_timeval(setting.value)};
}

itimerspec to_itimerspec(Timers::Setting setting) {
  return {to_timespec(setting.interval), to_timespec(setting.value)};
}

Timers::Setting set_interval_timer(Process& process, int which, Timers::Setting setting) {
  const std::lock_guard lock(process.mutex);
  return process.timers.set(process.timers.interval_timer(which), setting);
}

// Holds the mutex for a call on a POSIX timer.
std::unique_lock<std::mutex> lock_timer(Thread& thread, int id) {
  require(id >= 0, EINVAL);
  return std::unique_lock(thread.process.mutex);
}

Duration read_clock(Thread& thread, RankClock clock) {
  if (clock.kind == RankClock::Kind::shared) {
    timespec time{};
    checked(host_call(SYS_clock_gettime, clock.id, &time));
    return to_duration(time);
  }
  thread.fiber->run_time();
  const std::lock_guard lock(thread.process.mutex);
  if (clock.kind == RankClock::Kind::process_cpu) return thread.process.cpu_time();
  const Thread* owner = thread.process.find_thread(clock.id);
  require(owner != nullptr, EINVAL);
  return owner->fiber->sampled_run_time();
}

rusage usage_of_children(Process& process) {
  const std::lock_guard lock(process.mutex);
  return process.children.usage;
}

}  // namespace

Duration read_clock(Thread& thread, int clock) {
  return read_clock(thread, clock_named(thread, clock));
}

long sys_clock_gettime(Thread& thread, int clock, User<timespec> time) {
  time.write(to_timespec(read_clock(thread, clock)));
  return 0;
}

long sys_clock_getres(Thread& thread, int clock, User<timespec> resolution) {
  const bool shared = clock_named(thread, clock).kind == RankClock::Kind::shared;
  return host_call(SYS_clock_getres, shared ? clock : CLOCK_MONOTONIC, resolution);
}

long sys_clock_nanosleep(Thread& thread, int clock, int flags, User<timespec> time,
                         User<timespec> left) {
  require(static_cast<bool>(time), EFAULT);
  require(clock_named(thread, clock).kind == RankClock::Kind::shared, EINVAL);
  const bool absolute = (flags & TIMER_ABSTIME) != 0;
  const bool first_attempt = !thread.wait.deadline;
  if (absolute) start_timeout_at(thread, time, clock);
  start_timeout(thread, time);
  if (thread.timed_out()) return first_attempt ? sys_sched_yield(thread) : 0;
  const long outcome = thread.block(Restart::never);
  if (outcome == -EINTR && !absolute) left.offer(to_timespec(thread.time_left()));
  return outcome;
}

long sys_nanosleep(Thread& thread, User<timespec> time, User<timespec> left) {
  return sys_clock_nanosleep(thread, CLOCK_MONOTONIC, 0, time, left);
}

long sys_getrusage(Thread& thread, int who, User<rusage> result) {
  rusage usage{};
  if (who == RUSAGE_CHILDREN) {
    usage = usage_of_children(thread.process);
  } else {
    require(who == RUSAGE_SELF || who == RUSAGE_THREAD, EINVAL);
    const int clock = who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
    usage.ru_utime = to_timeval(read_clock(thread, clock));
    // The kernel has no figure for one rank. Programs sum this over ranks, so give the mean.
    rusage job{};
    host_call(SYS_getrusage, RUSAGE_SELF, &job);
    usage.ru_maxrss = job.ru_maxrss / thread.process.job.scheduler.local_size();
  }
  result.write(usage);
  return 0;
}

long sys_times(Thread& thread, User<tms> result) {
  const Duration tick = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK);
  const rusage children = usage_of_children(thread.process);
  result.offer({read_clock(thread, CLOCK_PROCESS_CPUTIME_ID) / tick, 0,
                to_duration(children.ru_utime) / tick, to_duration(children.ru_stime) / tick});
  return host_call(SYS_times, nullptr);
}

long sys_alarm(Thread& thread, unsigned seconds) {
  const Duration left =
      set_interval_timer(thread.process, ITIMER_REAL, {std::chrono::seconds(seconds)}).value;
  if (left == Duration::zero()) return 0;
  return std::max<long>(std::chrono::round<std::chrono::seconds>(left).count(), 1);
}

long sys_setitimer(Thread& thread, int which, User<itimerval> setting, User<itimerval> old) {
  const Timers::Setting given = setting ? to_setting(setting.read()) : Timers::Setting();
  old.offer(to_itimerval(set_interval_timer(thread.process, which, given)));
  return 0;
}

long sys_getitimer(Thread& thread, int which, User<itimerval> setting) {
  Timers& timers = thread.process.timers;
  const std::lock_guard lock(thread.process.mutex);
  setting.write(to_itimerval(timers.get(timers.interval_timer(which))));
  return 0;
}

long sys_timer_create(Thread& thread, int clock, User<sigevent> event, User<int> id) {
  Timers::Timer timer{clock_named(thread, clock), signal_info(SIGALRM, SI_TIMER)};
  read_clock(thread, timer.clock);  // or fail
  if (event) {
    const sigevent given = event.read();
    const bool silent = given.sigev_notify == SIGEV_NONE;
    require(silent || (given.sigev_signo >= 1 && given.sigev_signo <= last_signal), EINVAL);
    timer.signal.si_signo = silent ? 0 : given.sigev_signo;
    timer.signal.si_value = given.sigev_value;
    if (given.sigev_notify == SIGEV_THREAD_ID) timer.thread = given._sigev_un._tid;
  }
  const std::lock_guard lock(thread.process.mutex);
  id.write(thread.process.timers.create(timer));
  return 0;
}

long sys_timer_settime(Thread& thread, int id, int flags, User<itimerspec> setting,
                       User<itimerspec> old) {
  Timers& timers = thread.process.timers;
  Timers::Setting given = to_setting(setting.read());
  auto lock = lock_timer(thread, id);
  if ((flags & TIMER_ABSTIME) != 0 && given.value != Duration::zero()) {
    const RankClock clock = timers.at(id).clock;
    lock.unlock();
    given.value = std::max(given.value - read_clock(thread, clock), Duration(1));
    lock.lock();
  }
  old.offer(to_itimerspec(timers.set(id, given)));
  return 0;
}

long sys_timer_gettime(Thread& thread, int id, User<itimerspec> setting) {
  const auto lock = lock_timer(thread, id);
  setting.write(to_itimerspec(thread.process.timers.get(id)));
  return 0;
}

long sys_timer_getoverrun(Thread& thread, int id) {
  const auto lock = lock_timer(thread, id);
  return thread.process.timers.at(id).overrun;
}

long sys_timer_delete(Thread& thread, int id) {
  const auto lock = lock_timer(thread, id);
  thread.process.timers.remove(id);
  return 0;
}

}  // namespace vmpi::image

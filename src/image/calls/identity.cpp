// Who a rank is, and what it may use.
#include <sys/prctl.h>

#include <algorithm>

#include "image/calls/calls.hpp"

namespace vmpi::image {
namespace {

bool means_self(const Thread& thread, int pid) {
  const std::lock_guard lock(thread.process.mutex);
  return pid == 0 || pid == thread.process.id || thread.process.find_thread(pid) != nullptr;
}

// Each rank is seen as the leader of its own process group and session.
long leader_of(Thread& thread, long number, int pid) {
  if (pid == 0) return thread.process.id;
  return thread.process.job.find_process(pid) != nullptr ? pid : host_call(number, pid);
}

}  // namespace

long sys_getpid(Thread& thread) { return thread.process.id; }

long sys_getpgid(Thread& thread, int pid) { return leader_of(thread, SYS_getpgid, pid); }

long sys_getsid(Thread& thread, int pid) { return leader_of(thread, SYS_getsid, pid); }

long sys_setpgid(Thread& thread, int pid, int group) {
  if (!means_self(thread, pid)) return host_call(SYS_setpgid, pid, group);
  return group == 0 || group == thread.process.id ? 0 : -EPERM;
}

long sys_prlimit64(Thread& thread, int pid, unsigned resource, User<rlimit> limit,
                   User<rlimit> old) {
  if (!means_self(thread, pid)) return host_call(SYS_prlimit64, pid, resource, limit, old);
  require(resource < RLIM_NLIMITS, EINVAL);
  Process& process = thread.process;
  const rlimit before = process.limit(static_cast<int>(resource));
  if (limit) {
    const rlimit given = limit.read();
    require(given.rlim_cur <= given.rlim_max, EINVAL);
    require(given.rlim_max <= before.rlim_max, EPERM);
    if (resource == RLIMIT_STACK) process.memory.extend_stack(given.rlim_cur);
    const std::lock_guard lock(process.mutex);
    process.limits[resource] = given;
  }
  old.offer(before);
  return 0;
}

long sys_getrlimit(Thread& thread, unsigned resource, User<rlimit> limit) {
  return sys_prlimit64(thread, 0, resource, {}, limit);
}

long sys_setrlimit(Thread& thread, unsigned resource, User<rlimit> limit) {
  return sys_prlimit64(thread, 0, resource, limit, {});
}

long sys_sched_getaffinity(Thread& thread, int pid, unsigned size, Address mask) {
  const bool is_rank = pid == 0 || Job::is_virtual_id(pid);
  // For a rank this only checks the arguments, and finds how long the kernel's masks are.
  const long length = checked(host_call(SYS_sched_getaffinity, is_rank ? 0 : pid, size, mask));
  if (!is_rank) return length;
  const cpu_set_t cpus = thread.process.job.cpus_of(thread.process.rank.id());
  copy_to_user(mask, &cpus, std::min<std::size_t>(length, sizeof cpus));
  return length;
}

long sys_sched_setaffinity(Thread& /*thread*/, int pid, unsigned size, Address mask) {
  const bool is_rank = pid == 0 || Job::is_virtual_id(pid);
  return is_rank ? 0 : host_call(SYS_sched_setaffinity, pid, size, mask);
}

long sys_prctl(Thread& thread, int option, Address argument) {
  switch (option) {
    case PR_SET_NAME: {
      const std::string name = read_path(argument);
      const std::lock_guard lock(thread.process.mutex);
      thread.name = {};
      name.copy(thread.name.data(), thread.name.size() - 1);
      return 0;
    }
    case PR_GET_NAME: copy_to_user(argument, &thread.name, sizeof thread.name); return 0;
    case PR_CAPBSET_READ:
    case PR_GET_DUMPABLE:
    case PR_GET_KEEPCAPS:
    case PR_GET_NO_NEW_PRIVS:
    case PR_GET_PDEATHSIG:
    case PR_GET_SECCOMP:
    case PR_GET_THP_DISABLE:
    case PR_GET_TIMERSLACK: return host_call(SYS_prctl, thread.registers.call_arguments());
    case PR_SET_DUMPABLE:
    case PR_SET_PDEATHSIG:
    case PR_SET_PTRACER:
    case PR_SET_TIMERSLACK: return 0;
    default: return -EINVAL;
  }
}

long keep_ids(Thread& thread, long getter, int count) {
  const Arguments ids = thread.registers.call_arguments();
  const long own = host_call(getter);
  const auto is_kept = [own](std::uint32_t id) { return id == ~0U || id == own; };
  return std::all_of(ids.begin(), ids.begin() + count, is_kept) ? 0 : -EPERM;
}

}  // namespace vmpi::image

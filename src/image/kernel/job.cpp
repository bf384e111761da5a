#include "image/kernel/job.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "image/kernel/process.hpp"

namespace vmpi::image {
namespace {

// Real ids stay below 2^22, so no call that a child makes with one of ours can hit a stranger.
// The first is random, so that two jobs on one host seldom name their scratch files alike.
constexpr int lowest_process_id = 10'000'000;
constexpr unsigned process_id_range = 80'000'000;
constexpr int lowest_thread_id = 100'000'000;
constexpr unsigned thread_id_range = 900'000'000;

SignalSet find_ignored_signals() {
  SignalSet ignored = 0;
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    SignalAction action;
    host_call(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalSet));
    if (action.handler == SignalAction::ignore) ignored |= signal_bit(signal);
  }
  return ignored & ~signal_bit(SIGPIPE);  // which launchers ignore for their own sake
}

File share(HostFd fd) { return std::make_shared<OpenFile>(std::move(fd)); }

}  // namespace

Job::Job(Scheduler& runs_on, Observer& reports_to, std::uint64_t stack_limit)
    : scheduler(runs_on),
      observer(reports_to),
      slots(scheduler.job_size(), stack_limit, random_value<std::uint64_t>()),
      first_process_id(lowest_process_id + random_value<unsigned>() % process_id_range),
      ignored_signals(find_ignored_signals()),
      umask(::umask(0)),
      processes(scheduler.job_size()) {
  ::umask(umask);
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    host_call(SYS_getrlimit, resource, &limits[resource]);
  }
  limits[RLIMIT_STACK] = {stack_limit, std::max(stack_limit, limits[RLIMIT_STACK].rlim_max)};
  const rlimit all_descriptors{limits[RLIMIT_NOFILE].rlim_max, limits[RLIMIT_NOFILE].rlim_max};
  setrlimit(RLIMIT_NOFILE, &all_descriptors);

  const long own_input = host_call(SYS_fcntl, STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  empty_input = share(open_host_file("/dev/null", O_RDONLY));
  input = own_input >= 0 ? share(HostFd(own_input)) : empty_input;
  for (const Stream stream : {Stream::output, Stream::error}) {
    HostPipe stand_in;
    const auto index = static_cast<int>(stream);
    stream_readers_[index] = std::move(stand_in.reader);
    streams[index] = share(std::move(stand_in.writer));
    streams[index]->stream = stream;
  }
}

Job::~Job() { reactor.stop(); }

Process* Job::find_process(int id) const {
  const auto rank = static_cast<std::size_t>(static_cast<long>(id) - first_process_id);
  return rank < processes.size() ? processes[rank].get() : nullptr;
}

const Process* Job::owner_of(Address address) const {
  for (const std::unique_ptr<Process>& process : processes) {
    if (process && process->memory.slot().holds(address, 1)) return process.get();
  }
  return nullptr;
}

bool Job::is_virtual_id(int id) { return id >= lowest_process_id; }

int Job::new_thread_id() { return lowest_thread_id + threads_made_++ % thread_id_range; }

bool Job::is_news(const std::string& text) {
  const std::lock_guard lock(told_mutex_);
  return told_.insert(text).second;
}

cpu_set_t Job::cpus_of(int rank) const {
  const int available = CPU_COUNT(&cpus);
  const int usable = scheduler.worker_count();
  const int share = std::clamp(usable / scheduler.local_size(), 1, std::max(available, 1));
  const long first =
      std::min<long>(static_cast<long>(rank) * available / scheduler.job_size(), available - share);
  cpu_set_t own{};
  for (int cpu = 0, index = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    if (index >= first && index < first + share) CPU_SET(cpu, &own);
    ++index;
  }
  return own;
}

}  // namespace vmpi::image

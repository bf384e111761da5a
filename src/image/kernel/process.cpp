#include "image/kernel/process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

Process::Process(Job& of, Rank& runs_as, const Gate& its_gate)
    : job(of),
      rank(runs_as),
      id(job.first_process_id + rank.id()),
      gate(its_gate),
      memory(job.slots[rank.id()], job.mapping_share),
      streams(rank.id(), job.observer, job.reactor),
      umask(job.umask),
      limits(job.limits) {
  descriptors.replace(STDIN_FILENO, {rank.id() == 0 ? job.input : job.empty_input});
  descriptors.replace(STDOUT_FILENO, {job.streams[0]});
  descriptors.replace(STDERR_FILENO, {job.streams[1]});
  for (int signal = 1; signal <= last_signal; ++signal) {
    if ((job.ignored_signals & signal_bit(signal)) != 0) {
      actions[signal].handler = SignalAction::ignore;
    }
  }
}

int Process::add_descriptor(File file, bool close_on_exec, int lowest) {
  return descriptors.add({std::move(file), close_on_exec}, lowest, limit(RLIMIT_NOFILE).rlim_cur);
}

int Process::adopt_descriptor(long result) {
  HostFd fd(result);
  const bool close_on_exec = (host_call(SYS_fcntl, fd.get(), F_GETFD) & FD_CLOEXEC) != 0;
  return add_descriptor(std::make_shared<OpenFile>(std::move(fd)), close_on_exec);
}

long Process::close_descriptor(int fd) {
  const File file = descriptors.remove(fd);
  if (!file) return -EBADF;
  record_locks.release(*file);
  // Some file systems report a failed write only here.
  return file.use_count() == 1 ? file->host.close() : 0;
}

File Process::directory() const {
  const std::lock_guard lock(mutex);
  return working_directory;
}

rlimit Process::limit(int resource) const {
  const std::lock_guard lock(mutex);
  return limits[resource];
}

Loaded Process::image() const {
  const std::lock_guard lock(mutex);
  return loaded;
}

void Process::notice(const std::string& text) const {
  if (job.is_news(text)) job.observer.notice(rank.id(), text);
}

Thread* Process::find_thread(int thread_id) const {
  for (Thread* thread : threads) {
    if (thread->id == thread_id) return thread;
  }
  return nullptr;
}

Duration Process::cpu_time() const {
  Duration total = ended_threads_time;
  for (const Thread* thread : threads) total += thread->fiber->sampled_run_time();
  return total;
}

}  // namespace vmpi::image

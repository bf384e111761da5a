#include "image/kernel/spawn.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "image/kernel/exec.hpp"
#include "image/machine/assembly.hpp"

namespace vmpi::image {
namespace {

struct Inherited {
  int fd;
  int source;
  bool close_on_exec;
};

// All that the child needs, gathered beforehand: it may not allocate, nor take a lock.
struct Birth {
  explicit Birth(Thread& thread);

  const Process& process;
  Registers registers;
  SignalActions actions{};
  SignalSet blocked;
  stack_t alternate_stack;
  Limits limits{};
  Loaded loaded;
  File directory;
  Descriptors::Table table;
  std::array<HostFd, 2> stream_writers;
  std::vector<Inherited> descriptors;  // in ascending order
  bool own_memory = false;
  std::optional<Arguments> execve;
  long execve_result = 0;
};

Birth::Birth(Thread& thread)
    : process(thread.process),
      registers(thread.registers),
      blocked(thread.signals.blocked),
      alternate_stack(thread.signals.alternate_stack),
      table(process.descriptors.table()) {
  for (const auto& [fd, entry] : table) {
    int source = entry.file->host.get();
    if (const std::optional<Stream> stream = entry.file->stream) {
      HostFd& writer = stream_writers[static_cast<int>(*stream)];
      if (!writer) writer = thread.process.streams.open_writer(*stream);
      source = writer.get();
    }
    descriptors.push_back({fd, source, entry.close_on_exec});
  }
  const std::lock_guard lock(process.mutex);
  actions = process.actions;
  limits = process.limits;
  loaded = process.loaded;
  directory = process.working_directory;
}

// Leaves open exactly the rank's descriptors, under the rank's numbers.
void install_descriptors(std::vector<Inherited>& descriptors) {
  for (auto next = descriptors.begin(); next != descriptors.end(); ++next) {
    // A later one's source may be in the way. Any free number will do: it is checked in its turn.
    long moved = -1;
    for (auto later = std::next(next); later != descriptors.end(); ++later) {
      if (later->source != next->fd) continue;
      if (moved < 0) moved = host_call(SYS_fcntl, later->source, F_DUPFD, next->fd);
      later->source = moved;
    }
    host_call(SYS_dup2, next->source, next->fd);
    host_call(SYS_fcntl, next->fd, F_SETFD, next->close_on_exec ? FD_CLOEXEC : 0);
  }
  int unused = 0;
  for (const Inherited& descriptor : descriptors) {
    if (unused < descriptor.fd) host_call(SYS_close_range, unused, descriptor.fd - 1, 0);
    unused = descriptor.fd + 1;
  }
  host_call(SYS_close_range, unused, ~0U, 0);
}

// The kernel's break is the job's, above the slot, so libc would take each failure to move the
// rank's for a success. Where the kernel cannot be told better, those successes are made true.
void install_heap(const Birth& birth) {
  const AddressSpace& memory = birth.process.memory;
  const Loaded& loaded = birth.loaded;
  const Address end = round_up(memory.heap_break());
  prctl_mm_map layout{};
  layout.start_code = memory.heap_begin() - page_size;
  layout.end_code = layout.start_data = layout.end_data = layout.start_brk = memory.heap_begin();
  layout.brk = memory.heap_break();
  layout.start_stack = loaded.stack_pointer;
  layout.arg_start = loaded.arguments.begin;
  layout.arg_end = loaded.arguments.end;
  layout.env_start = loaded.environment.begin;
  layout.env_end = loaded.environment.end;
  layout.exe_fd = ~0U;
  if (host_call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &layout, sizeof layout, 0) == 0) {
    host_call(SYS_munmap, end, memory.slot().end - end);
  } else {
    host_call(SYS_mmap, end, memory.slot().end - end, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  }
}

void become_child(void* argument) {
  Birth& birth = *static_cast<Birth*>(argument);
  const Job& job = birth.process.job;
  if (birth.directory) host_call(SYS_fchdir, birth.directory->host.get());
  host_call(SYS_umask, birth.process.umask.load());
  install_descriptors(birth.descriptors);
  if (birth.own_memory) install_heap(birth);
  host_call(SYS_sched_setaffinity, 0, sizeof job.cpus, &job.cpus);
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    host_call(SYS_setrlimit, resource, &birth.limits[resource]);
  }
  for (int signal = 1; signal <= last_signal; ++signal) {
    host_call(SYS_rt_sigaction, signal, &birth.actions[signal], nullptr, sizeof(SignalSet));
  }
  host_call(SYS_sigaltstack, &birth.alternate_stack, nullptr);
  host_call(SYS_rt_sigprocmask, SIG_SETMASK, &birth.blocked, nullptr, sizeof(SignalSet));
  if (!birth.execve) birth.registers.resume();
  birth.execve_result = host_call(SYS_execve, *birth.execve);
  host_call(SYS_exit, cannot_execute);
}

long clone_with_signals_blocked(Birth& birth, const Clone& request) {
  const SignalSet all = ~SignalSet{0};
  SignalSet before = 0;
  host_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  const long pid =
      vmpi_clone(request.flags, request.parent_id_at, request.child_id_at, become_child, &birth);
  host_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof before);
  return pid;
}

// Other ranks' memory is left out: copying it is slow, and each of their pages would then fault.
long fork_slot(Birth& birth, const Clone& request) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const auto frozen = birth.process.memory.freeze();
  const Slot& own = birth.process.memory.slot();
  const Address first = birth.process.job.slots[0].begin;
  const auto advise_others = [&](int advice) {
    host_call(SYS_madvise, first, own.begin - first, advice);
    host_call(SYS_madvise, own.end, slots_limit - own.end, advice);
  };
  advise_others(MADV_DONTFORK);
  const long pid = clone_with_signals_blocked(birth, request);
  advise_others(MADV_DOFORK);
  return pid;
}

int give_birth(Process& process, Birth& birth, const Clone& request) {
  birth.own_memory = (request.flags & CLONE_VM) == 0;
  const long pid = checked(birth.own_memory ? fork_slot(birth, request)
                                            : clone_with_signals_blocked(birth, request));
  if (birth.execve_result < 0) {
    host_call(SYS_wait4, pid, nullptr, 0, nullptr);
    checked(birth.execve_result);
  }
  const std::lock_guard lock(process.mutex);
  process.children.adopt(pid);
  return pid;
}

}  // namespace

int spawn_copy(Thread& thread, const Clone& request) {
  const auto birth = std::make_unique<Birth>(thread);
  birth->registers[REG_RAX] = 0;
  if (request.stack != 0) birth->registers[REG_RSP] = request.stack;
  return give_birth(thread.process, *birth, request);
}

int spawn_program(Thread& thread, const std::string& path, const Strings& arguments,
                  const Strings& environment) {
  const auto birth = std::make_unique<Birth>(thread);
  const std::vector<const char*> argv = pointers_to(arguments);
  const std::vector<const char*> envp = pointers_to(environment);
  birth->execve = as_arguments(path.c_str(), argv.data(), envp.data());
  return give_birth(thread.process, *birth, {CLONE_VM | CLONE_VFORK | SIGCHLD});
}

}  // namespace vmpi::image

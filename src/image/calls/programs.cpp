// Starting programs, and waiting for them.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>

#include "image/calls/calls.hpp"
#include "image/kernel/delivery.hpp"
#include "image/kernel/ending.hpp"
#include "image/kernel/exec.hpp"
#include "image/kernel/paths.hpp"
#include "image/kernel/spawn.hpp"

namespace vmpi::image {
namespace {

Strings read_strings(User<Address> list) {
  constexpr std::size_t longest = std::size_t{128} << 10;
  Strings strings;
  for (; list && list.read() != 0; list = list + 1) {
    strings.push_back(read_string(list.read(), longest, E2BIG));
  }
  return strings;
}

// Empty if the caller must wait, in which case the next child to end will wake it.
std::optional<Children::Change> poll_children(Thread& thread, Children::Selection selection,
                                              int options) {
  std::unique_lock lock(thread.process.mutex);
  thread.awaits_child = false;
  const auto change = thread.process.children.poll(selection, options);
  thread.awaits_child = !change && (options & WNOHANG) == 0;
  lock.unlock();
  if (change) thread.process.streams.drain();
  return change;
}

long wait_for_child(Thread& thread, int options) {
  if ((options & WNOHANG) != 0) return 0;
  thread.expect_event();
  // Nothing tells of a child that stops or continues, so look again now and then.
  if ((options & (WSTOPPED | WCONTINUED)) != 0) {
    thread.wait.deadline = Clock::now() + std::chrono::milliseconds(50);
  }
  return thread.block(Restart::if_asked);
}

int wait_status(const siginfo_t& info) {
  switch (info.si_code) {
    case CLD_EXITED: return W_EXITCODE(info.si_status, 0);
    case CLD_KILLED: return info.si_status;
    case CLD_DUMPED: return info.si_status | WCOREFLAG;
    case CLD_CONTINUED: return __W_CONTINUED;
    default: return W_STOPCODE(info.si_status);
  }
}

// The rank has become a stand-in for a child, and ends as that does.
long follow_successor(Thread& thread) {
  const auto change = poll_children(thread, {P_PID, thread.process.children.successor}, WEXITED);
  if (!change) {
    thread.expect_event();
    return must_wait;
  }
  if (change->info.si_code == CLD_EXITED) exit_process(thread, change->info.si_status);
  crash(thread, change->info.si_status);
}

bool is_alone(Thread& thread) {
  if (!stop_other_threads(thread)) return false;
  const std::lock_guard lock(thread.process.mutex);
  return thread.process.threads.size() == 1;
}

void close_descriptors(Process& process, bool all) {
  for (const auto& [fd, entry] : process.descriptors.table()) {
    if (all || entry.close_on_exec) process.close_descriptor(fd);
  }
}

enum class Execution { waiting, loaded, lost, handed_over };

Execution execute(Thread& thread, int directory, Address name, User<Address> argv,
                  User<Address> envp, int flags) {
  Process& process = thread.process;
  std::string asked = read_path(name);
  if (asked.empty() && (flags & AT_EMPTY_PATH) != 0) asked = fmt::format("/dev/fd/{}", directory);
  const HostPath path = resolve_path(process, directory, asked);
  const File own_directory = process.directory();
  const Strings arguments = read_strings(argv);
  const Strings environment = read_strings(envp);
  const Executable executable = open_executable(
      own_directory ? own_directory->host.get() : AT_FDCWD, path.standalone(), asked, arguments);
  check_strings_fit(executable, surroundings_of(process, environment));
  if (!is_alone(thread)) return Execution::waiting;

  forget_program(thread);
  if (executable.unfit().empty()) {
    close_descriptors(process, false);
    return replace_image(thread, executable, environment) ? Execution::loaded : Execution::lost;
  }
  process.notice(fmt::format("{} runs outside the job and cannot use MPI, because {}", asked,
                             executable.unfit()));
  const int child =
      spawn_program(thread, path.proc_entry == "exe" ? path.text : asked, arguments, environment);
  close_descriptors(process, true);
  const std::lock_guard lock(process.mutex);
  process.children.successor = child;
  return Execution::handed_over;
}

}  // namespace

void expect_children(Thread& thread) {
  std::unique_lock lock(thread.process.mutex);
  const bool any = thread.awaits_child = thread.process.children.any_running();
  lock.unlock();
  if (any) thread.expect_event();
}

long sys_fork(Thread& thread) { return spawn_copy(thread, {SIGCHLD}); }

long sys_vfork(Thread& thread) { return spawn_copy(thread, {CLONE_VM | CLONE_VFORK | SIGCHLD}); }

long sys_execveat(Thread& thread, int directory, Address name, User<Address> argv,
                  User<Address> envp, int flags) {
  if (thread.process.children.successor != 0) return follow_successor(thread);
  Execution outcome = Execution::waiting;
  try {
    outcome = execute(thread, directory, name, argv, envp, flags);
  } catch (const CallError& error) {
    return -error.number;  // and no notice: shells try files that are no programs
  }
  if (outcome == Execution::waiting) return must_wait;
  if (outcome == Execution::handed_over) return follow_successor(thread);
  if (outcome == Execution::lost) exit_process(thread, cannot_execute);
  thread.end_wait();
  resume(thread);
}

long sys_execve(Thread& thread, Address name, User<Address> argv, User<Address> envp) {
  return sys_execveat(thread, AT_FDCWD, name, argv, envp, 0);
}

long sys_wait4(Thread& thread, int pid, User<int> status, int options, User<rusage> usage) {
  const int type = pid == -1 ? P_ALL : pid > 0 ? P_PID : P_PGID;
  const int id = pid == -thread.process.id ? 0 : static_cast<int>(std::abs(long{pid}));
  const auto change = poll_children(thread, {type, id}, options | WEXITED);
  if (!change) return wait_for_child(thread, options);
  status.offer(wait_status(change->info));
  usage.offer(change->usage);
  return change->info.si_pid;
}

long sys_waitid(Thread& thread, int type, int id, User<siginfo_t> info, int options,
                User<rusage> usage) {
  require(type == P_ALL || type == P_PID || type == P_PGID, EINVAL);
  const auto change = poll_children(thread, {type, id}, options);
  info.offer(change ? change->info : siginfo_t{});
  if (!change) return wait_for_child(thread, options);
  usage.offer(change->usage);
  return 0;
}

}  // namespace vmpi::image

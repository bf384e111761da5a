#include "image/kernel/children.hpp"

#include <poll.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>

#include "image/kernel/thread.hpp"

namespace vmpi::image {
namespace {

bool is_selected(int pid, Children::Selection selection) {
  if (selection.type == P_PID) return pid == selection.id;
  if (selection.type != P_PGID) return true;
  return host_call(SYS_getpgid, pid) ==
         (selection.id != 0 ? selection.id : host_call(SYS_getpgid, 0));
}

bool is_an_end(const siginfo_t& info) {
  return info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
}

}  // namespace

void Children::adopt(int pid) {
  Child& child = children_[pid];
  child.handle = HostFd(host_call(SYS_pidfd_open, pid, 0));
  child.watch = process_.job.reactor.when_ready(child.handle.get(), POLLIN, [this, pid] {
    process_.streams.drain();
    const std::lock_guard lock(process_.mutex);
    note_end(pid);
  });
}

void Children::note_end(int pid) {
  const auto found = children_.find(pid);
  if (found == children_.end() || found->second.ended) return;
  siginfo_t info{};
  host_call(SYS_waitid, P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT, nullptr);
  if (info.si_pid == 0) return;
  found->second.ended = true;
  found->second.watch = {};
  found->second.handle.close();
  const SignalAction& action = process_.actions[SIGCHLD];
  if (pid != successor &&
      (action.handler == SignalAction::ignore || (action.flags & SA_NOCLDWAIT) != 0)) {
    host_call(SYS_waitid, P_PID, pid, nullptr, WEXITED, nullptr);
    children_.erase(found);
  }
  announce_end(info);
}

void Children::announce_end(siginfo_t info) {
  info.si_signo = SIGCHLD;
  post_signal(process_, nullptr, info);
  for (Thread* thread : process_.threads) {
    if (thread->awaits_child) thread->fiber->wake();
  }
}

std::optional<Children::Change> Children::poll(Selection selection, int options) {
  bool any = false;
  for (const auto& [pid, child] : children_) {
    if (!is_selected(pid, selection)) continue;
    any = true;
    Change change{};
    checked(host_call(SYS_waitid, P_PID, pid, &change.info, options | WNOHANG, &change.usage));
    if (change.info.si_pid == 0) continue;
    if (is_an_end(change.info) && (options & WNOWAIT) == 0) {
      if (!child.ended) announce_end(change.info);
      timeradd(&usage.ru_utime, &change.usage.ru_utime, &usage.ru_utime);
      timeradd(&usage.ru_stime, &change.usage.ru_stime, &usage.ru_stime);
      usage.ru_maxrss = std::max(usage.ru_maxrss, change.usage.ru_maxrss);
      children_.erase(change.info.si_pid);
    }
    return change;
  }
  require(any, ECHILD);
  return std::nullopt;
}

bool Children::any_running() const {
  return std::any_of(children_.begin(), children_.end(),
                     [](const auto& entry) { return !entry.second.ended; });
}

void Children::signal_all(int signal) const {
  for (const auto& [pid, child] : children_) host_call(SYS_kill, pid, signal);
}

}  // namespace vmpi::image

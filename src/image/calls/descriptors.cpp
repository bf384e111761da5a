// Duplicating, closing, controlling and locking descriptors.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "image/calls/calls.hpp"

namespace vmpi::image {
namespace {

// Tries the form of a call that fails rather than waits before the one that needs a helper thread.
long try_then_wait(Thread& thread, const Arguments& attempt, HostCall waiting) {
  if (!thread.wait.offload) {
    const long result = host_call(waiting.number, attempt);
    if (result != -EAGAIN && result != -EACCES) return result;
  }
  return thread.offload(std::move(waiting), Restart::if_asked);
}

long lock_description(Thread& thread, const File& file, bool waits, const struct flock& range) {
  const Arguments attempt = as_arguments(file->host.get(), F_OFD_SETLK, &range);
  if (!waits) return host_call(SYS_fcntl, attempt);
  const auto copy = std::make_shared<struct flock>(range);
  return try_then_wait(
      thread, attempt,
      {SYS_fcntl, as_arguments(file->host.get(), F_OFD_SETLKW, copy.get()), {file, copy}});
}

long lock_record(Thread& thread, const File& file, int command, User<struct flock> request) {
  struct flock range = request.read();
  range.l_pid = 0;
  if (range.l_whence == SEEK_CUR) {
    range.l_whence = SEEK_SET;
    range.l_start += checked(host_call(SYS_lseek, file->host.get(), 0, SEEK_CUR));
  }
  const File holder = thread.process.record_locks.holder_for(file);
  if (command == F_GETLK) {
    checked(host_call(SYS_fcntl, holder->host.get(), F_OFD_GETLK, &range));
    request.write(range);
    return 0;
  }
  const long access = host_call(SYS_fcntl, file->host.get(), F_GETFL) & O_ACCMODE;
  require(range.l_type != F_WRLCK || access != O_RDONLY, EBADF);
  require(range.l_type != F_RDLCK || access != O_WRONLY, EBADF);
  return lock_description(thread, holder, command == F_SETLKW, range);
}

}  // namespace

long sys_close(Thread& thread, int fd) { return thread.process.close_descriptor(fd); }

long sys_close_range(Thread& thread, unsigned first, unsigned last, unsigned flags) {
  require(first <= last, EINVAL);
  for (const auto& [fd, entry] : thread.process.descriptors.table()) {
    if (static_cast<unsigned>(fd) < first || static_cast<unsigned>(fd) > last) continue;
    if ((flags & CLOSE_RANGE_CLOEXEC) != 0) {
      thread.process.descriptors.set_close_on_exec(fd, true);
    } else {
      thread.process.close_descriptor(fd);
    }
  }
  return 0;
}

long sys_dup(Thread& thread, int fd) { return sys_fcntl(thread, fd, F_DUPFD, 0); }

long sys_dup2(Thread& thread, int fd, int target) {
  if (fd != target) return sys_dup3(thread, fd, target, 0);
  return thread.process.descriptors.find(fd) ? fd : -EBADF;
}

long sys_dup3(Thread& thread, int fd, int target, int flags) {
  Process& process = thread.process;
  require(fd != target && (flags & ~O_CLOEXEC) == 0, EINVAL);
  require(static_cast<rlim_t>(target) < process.limit(RLIMIT_NOFILE).rlim_cur, EBADF);
  const File closed = process.descriptors.replace(target, {process.descriptors.at(fd), flags != 0});
  if (closed) process.record_locks.release(*closed);
  return target;
}

long add_pair(Process& process, std::array<int, 2> real, bool close_on_exec,
              User<std::array<int, 2>> result) {
  const std::array files{std::make_shared<OpenFile>(HostFd(real[0])),
                         std::make_shared<OpenFile>(HostFd(real[1]))};
  std::array fds{-1, -1};
  try {
    for (std::size_t i = 0; i < fds.size(); ++i) {
      fds[i] = process.add_descriptor(files[i], close_on_exec);
    }
    result.write(fds);
  } catch (const CallError&) {
    for (const int fd : fds) process.close_descriptor(fd);
    throw;
  }
  return 0;
}

long sys_pipe2(Thread& thread, User<std::array<int, 2>> result, int flags) {
  std::array<int, 2> real{};
  checked(host_call(SYS_pipe2, real.data(), flags | O_CLOEXEC));
  return add_pair(thread.process, real, (flags & O_CLOEXEC) != 0, result);
}

long sys_pipe(Thread& thread, User<std::array<int, 2>> result) {
  return sys_pipe2(thread, result, 0);
}

long sys_fcntl(Thread& thread, int fd, int command, std::uint64_t argument) {
  Process& process = thread.process;
  const auto [file, close_on_exec] = process.descriptors.entry(fd);
  const User<struct flock> range(argument);
  switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
      require(static_cast<unsigned>(argument) < process.limit(RLIMIT_NOFILE).rlim_cur, EINVAL);
      return process.add_descriptor(file, command == F_DUPFD_CLOEXEC, static_cast<int>(argument));
    case F_GETFD: return close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD: process.descriptors.set_close_on_exec(fd, (argument & FD_CLOEXEC) != 0); return 0;
    case F_SETFL:
      if (file->stream) return 0;
      return host_call(SYS_fcntl, file->host.get(), command, argument & ~O_ASYNC);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW: return lock_record(thread, file, command, range);
    case F_OFD_SETLKW: return lock_description(thread, file, true, range.read());
    // These would have the kernel signal the whole job.
    case F_SETOWN:
    case F_SETOWN_EX:
    case F_SETLEASE:
    case F_NOTIFY: return -EINVAL;
    default: return host_call(SYS_fcntl, file->host.get(), command, argument);
  }
}

long sys_flock(Thread& thread, int fd, int operation) {
  const File file = thread.process.descriptors.at(fd);
  const Arguments attempt = as_arguments(file->host.get(), operation | LOCK_NB);
  if ((operation & LOCK_NB) != 0) return host_call(SYS_flock, attempt);
  return try_then_wait(thread, attempt,
                       {SYS_flock, as_arguments(file->host.get(), operation), {file}});
}

long sys_ioctl(Thread& thread, int fd, unsigned request, std::uint64_t argument) {
  const File file = thread.process.descriptors.at(fd);
  switch (request) {
    case FIOCLEX: return sys_fcntl(thread, fd, F_SETFD, FD_CLOEXEC);
    case FIONCLEX: return sys_fcntl(thread, fd, F_SETFD, 0);
    case TIOCGPTPEER:
      return thread.process.adopt_descriptor(
          host_call(SYS_ioctl, file->host.get(), request, argument));
    case FIOASYNC: return -EINVAL;
    // These carry a descriptor. Callers fall back on copying.
    case FICLONE:
    case FICLONERANGE:
    case FIDEDUPERANGE: return -EOPNOTSUPP;
    default:
      if (request == FIONBIO && file->stream) return 0;
      return host_call(SYS_ioctl, file->host.get(), request, argument);
  }
}

}  // namespace vmpi::image

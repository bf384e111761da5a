// The emulated system calls, by the file that has them. Each takes the call's own arguments, and
// returns its result or throws a CallError. One that returns `must_wait` is called again, with the
// same arguments, whenever its thread is woken. table.cpp lists all calls.
#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>

#include "image/kernel/thread.hpp"
#include "image/machine/user.hpp"

namespace vmpi::image {

// memory.cpp
long sys_mmap(Thread& thread, Address address, std::size_t length, int protection, int flags,
              int fd, std::uint64_t offset);
long sys_munmap(Thread& thread, Address address, std::size_t length);
long sys_mprotect(Thread& thread, Address address, std::size_t length, int protection);
long sys_mremap(Thread& thread, Address address, std::size_t old_length, std::size_t length,
                int flags, Address target);
long sys_brk(Thread& thread, Address address);
long sys_shmat(Thread& thread, int id, Address address, int flags);
long sys_shmdt(Thread& thread, Address address);

// files.cpp
long sys_openat(Thread& thread, int directory, Address name, int flags, mode_t mode);
long sys_open(Thread& thread, Address name, int flags, mode_t mode);
long sys_creat(Thread& thread, Address name, mode_t mode);
long sys_readlinkat(Thread& thread, int directory, Address name, Address buffer, int size);
long sys_readlink(Thread& thread, Address name, Address buffer, int size);
long sys_getdents64(Thread& thread, int fd, Address buffer, unsigned size);
long sys_chdir(Thread& thread, Address name);
long sys_fchdir(Thread& thread, int fd);
long sys_getcwd(Thread& thread, Address buffer, std::size_t size);
long sys_umask(Thread& thread, mode_t mask);

// descriptors.cpp
long sys_close(Thread& thread, int fd);
long sys_close_range(Thread& thread, unsigned first, unsigned last, unsigned flags);
long sys_dup(Thread& thread, int fd);
long sys_dup2(Thread& thread, int fd, int target);
long sys_dup3(Thread& thread, int fd, int target, int flags);
long sys_pipe2(Thread& thread, User<std::array<int, 2>> result, int flags);
long sys_pipe(Thread& thread, User<std::array<int, 2>> result);
long sys_fcntl(Thread& thread, int fd, int command, std::uint64_t argument);
long sys_flock(Thread& thread, int fd, int operation);
long sys_ioctl(Thread& thread, int fd, unsigned request, std::uint64_t argument);
/// Gives the rank both ends of a real pipe or socket pair.
long add_pair(Process& process, std::array<int, 2> real, bool close_on_exec,
              User<std::array<int, 2>> result);

// read_write.cpp
long sys_read(Thread& thread, int fd, Address buffer, std::size_t size);
long sys_write(Thread& thread, int fd, Address buffer, std::size_t size);
long sys_readv(Thread& thread, int fd, User<iovec> buffers, unsigned count);
long sys_writev(Thread& thread, int fd, User<iovec> buffers, unsigned count);
long sys_preadv2(Thread& thread, int fd, User<iovec> buffers, unsigned count, off_t offset);
long sys_pwritev2(Thread& thread, int fd, User<iovec> buffers, unsigned count, off_t offset);
long sys_getrandom(Thread& thread, Address buffer, std::size_t size, unsigned flags);

// sockets.cpp
long sys_socketpair(Thread& thread, int domain, int type, int protocol,
                    User<std::array<int, 2>> result);
long sys_bind(Thread& thread, int fd, Address name, socklen_t length);
long sys_connect(Thread& thread, int fd, Address name, socklen_t length);
long sys_accept4(Thread& thread, int fd, Address name, Address length, int flags);
long sys_accept(Thread& thread, int fd, Address name, Address length);
long sys_sendto(Thread& thread, int fd, Address buffer, std::size_t size, int flags, Address name,
                socklen_t length);
long sys_sendmsg(Thread& thread, int fd, User<msghdr> header, int flags);
long sys_sendmmsg(Thread& thread, int fd, User<mmsghdr> messages, unsigned count, int flags);
long sys_recvfrom(Thread& thread, int fd, Address buffer, std::size_t size, int flags, Address name,
                  User<socklen_t> length);
long sys_recvmsg(Thread& thread, int fd, User<msghdr> header, int flags);
long sys_recvmmsg(Thread& thread, int fd, User<mmsghdr> messages, unsigned count, int flags);

// polling.cpp
long sys_poll(Thread& thread, User<pollfd> questions, unsigned count, int timeout);
long sys_ppoll(Thread& thread, User<pollfd> questions, unsigned count, User<timespec> timeout,
               User<SignalSet> mask);
long sys_select(Thread& thread, int count, User<std::uint64_t> in, User<std::uint64_t> out,
                User<std::uint64_t> exceptions, User<timeval> timeout);
long sys_pselect6(Thread& thread, int count, User<std::uint64_t> in, User<std::uint64_t> out,
                  User<std::uint64_t> exceptions, User<timespec> timeout, User<Address> mask);
long sys_epoll_wait(Thread& thread, int fd, Address events, int most, int timeout);
long sys_epoll_pwait(Thread& thread, int fd, Address events, int most, int timeout,
                     User<SignalSet> mask);
long sys_epoll_pwait2(Thread& thread, int fd, Address events, int most, User<timespec> timeout,
                      User<SignalSet> mask);

// signals.cpp
long sys_rt_sigaction(Thread& thread, int signal, User<SignalAction> action,
                      User<SignalAction> old);
long sys_rt_sigprocmask(Thread& thread, int how, User<SignalSet> set, User<SignalSet> old);
long sys_rt_sigpending(Thread& thread, User<SignalSet> set);
long sys_rt_sigreturn(Thread& thread);
long sys_pause(Thread& thread);
long sys_rt_sigsuspend(Thread& thread, User<SignalSet> mask);
long sys_rt_sigtimedwait(Thread& thread, User<SignalSet> set, User<siginfo_t> result,
                         User<timespec> timeout);
long sys_sigaltstack(Thread& thread, User<stack_t> stack, User<stack_t> old);
long sys_kill(Thread& thread, int pid, int signal);
long sys_tgkill(Thread& thread, int pid, int thread_id, int signal);
long sys_tkill(Thread& thread, int thread_id, int signal);
long sys_rt_sigqueueinfo(Thread& thread, int pid, int signal, User<siginfo_t> info);
long sys_rt_tgsigqueueinfo(Thread& thread, int pid, int thread_id, int signal,
                           User<siginfo_t> info);
/// Blocks `mask` instead of the usual signals until the call is over, unless it is null.
void wait_under_mask(Thread& thread, User<SignalSet> mask);

// clocks.cpp
long sys_clock_gettime(Thread& thread, int clock, User<timespec> time);
long sys_clock_getres(Thread& thread, int clock, User<timespec> resolution);
long sys_clock_nanosleep(Thread& thread, int clock, int flags, User<timespec> time,
                         User<timespec> left);
long sys_nanosleep(Thread& thread, User<timespec> time, User<timespec> left);
long sys_getrusage(Thread& thread, int who, User<rusage> result);
long sys_times(Thread& thread, User<tms> result);
long sys_alarm(Thread& thread, unsigned seconds);
long sys_setitimer(Thread& thread, int which, User<itimerval> setting, User<itimerval> old);
long sys_getitimer(Thread& thread, int which, User<itimerval> setting);
long sys_timer_create(Thread& thread, int clock, User<sigevent> event, User<int> id);
long sys_timer_settime(Thread& thread, int id, int flags, User<itimerspec> setting,
                       User<itimerspec> old);
long sys_timer_gettime(Thread& thread, int id, User<itimerspec> setting);
long sys_timer_getoverrun(Thread& thread, int id);
long sys_timer_delete(Thread& thread, int id);

// threads.cpp
long sys_clone(Thread& thread, std::uint64_t flags, Address stack, Address parent_id_at,
               Address child_id_at, Address thread_pointer);
long sys_exit(Thread& thread, int status);
long sys_exit_group(Thread& thread, int status);
long sys_gettid(Thread& thread);
long sys_set_tid_address(Thread& thread, Address address);
long sys_set_robust_list(Thread& thread, Address head);
long sys_arch_prctl(Thread& thread, int operation, Address address);
long sys_sched_yield(Thread& thread);
long sys_futex(Thread& thread, Address address, int operation, std::uint32_t value, Address fourth,
               Address other, std::uint32_t sixth);

// programs.cpp
long sys_fork(Thread& thread);
long sys_vfork(Thread& thread);
long sys_execveat(Thread& thread, int directory, Address name, User<Address> argv,
                  User<Address> envp, int flags);
long sys_execve(Thread& thread, Address name, User<Address> argv, User<Address> envp);
long sys_wait4(Thread& thread, int pid, User<int> status, int options, User<rusage> usage);
long sys_waitid(Thread& thread, int type, int id, User<siginfo_t> info, int options,
                User<rusage> usage);
/// For a call that SIGCHLD may end: says that it is no deadlock while a child is running.
void expect_children(Thread& thread);

// identity.cpp
long sys_getpid(Thread& thread);
long sys_getpgid(Thread& thread, int pid);
long sys_getsid(Thread& thread, int pid);
long sys_setpgid(Thread& thread, int pid, int group);
long sys_prlimit64(Thread& thread, int pid, unsigned resource, User<rlimit> limit,
                   User<rlimit> old);
long sys_getrlimit(Thread& thread, unsigned resource, User<rlimit> limit);
long sys_setrlimit(Thread& thread, unsigned resource, User<rlimit> limit);
long sys_sched_getaffinity(Thread& thread, int pid, unsigned size, Address mask);
long sys_sched_setaffinity(Thread& thread, int pid, unsigned size, Address mask);
long sys_prctl(Thread& thread, int option, Address argument);
/// setuid and its kin, whose first `count` arguments may only repeat what the call `getter` gives.
long keep_ids(Thread& thread, long getter, int count);

}  // namespace vmpi::image

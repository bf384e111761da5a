// Each rank has its own descriptors, directory, umask, locks and /proc/self.
#include <dirent.h>
#include <pty.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "posix.h"

static int set_lock(int fd, int command, short type, off_t byte) {
  struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  return fcntl(fd, command, &range);
}

TEST_CASE("freopen and dup2 redirect only the rank's own output") {
  const int saved = dup(STDOUT_FILENO);
  CHECK(freopen(text("out.%d", my_rank), "w", stdout));
  let_others_run();
  printf("rank %d\n", my_rank);
  (void)fflush(stdout);
  put(STDOUT_FILENO, "raw\n");
  CHECK_EQ(dup2(saved, STDOUT_FILENO), STDOUT_FILENO);
  close(saved);
  CHECK_TEXT(contents_of(text("out.%d", my_rank)), text("rank %d\nraw\n", my_rank));
}

TEST_CASE("a new descriptor is the lowest that is free, whatever other ranks open") {
  const int first = open("/dev/null", O_RDONLY);
  close(first);
  let_others_run();
  CHECK_EQ(open("/dev/null", O_RDONLY | O_CLOEXEC), first);
  CHECK_EQ(fcntl(first, F_GETFD), FD_CLOEXEC);
  CHECK_EQ(fcntl(first, F_DUPFD, 200), 200);
  CHECK_EQ(fcntl(200, F_GETFD), 0);
  let_others_run();
  CHECK_EQ(close(first), 0);
  CHECK_EQ(close_range(200, 201, 0), 0);
  CHECK_FAILS(close(200), EBADF);
}

TEST_CASE("the working directory") {
  CHECK_EQ(mkdir(text("home.%d", my_rank), 0700), 0);
  CHECK_EQ(chdir(text("home.%d", my_rank)), 0);
  let_others_run();
  char here[PATH_MAX];
  CHECK_TEXT(getcwd(here, sizeof here), text("%s/home.%d", scratch, my_rank));
  CHECK_TEXT(realpath("/proc/self/cwd", here), text("%s/home.%d", scratch, my_rank));
  CHECK_EQ(close(creat("first", 0600)), 0);
  CHECK_EQ(rename("first", "second"), 0);
  CHECK_EQ(symlink("second", "link"), 0);
  const struct sockaddr_un address = {AF_UNIX, "socket"};
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  CHECK_EQ(bind(listener, (const struct sockaddr*)&address, sizeof address), 0);
  close(listener);
  CHECK_EQ(chdir(".."), 0);
  CHECK_EQ(access(text("home.%d/link", my_rank), F_OK), 0);
  CHECK_EQ(unlink(text("home.%d/socket", my_rank)), 0);
}

TEST_CASE("the umask") {
  const mode_t mask = my_rank % 2 == 0 ? 0 : 077;
  const mode_t before = umask(mask);
  let_others_run();
  struct stat status;
  close(creat(text("masked.%d", my_rank), 0666));
  CHECK_EQ(stat(text("masked.%d", my_rank), &status), 0);
  CHECK_EQ(status.st_mode & 0777, 0666 & ~mask);
  CHECK_EQ(mkdir(text("masked.%d.d", my_rank), 0777), 0);
  CHECK_EQ(stat(text("masked.%d.d", my_rank), &status), 0);
  CHECK_EQ(status.st_mode & 0777, 0777 & ~mask);
  CHECK_EQ(umask(before), mask);
}

TEST_CASE("record locks exclude other ranks but not their holder, until any close") {
  const int fd = open("records", O_RDWR | O_CREAT, 0600);
  const int again = open("records", O_RDWR);
  CHECK_EQ(set_lock(fd, F_SETLK, F_WRLCK, my_rank), 0);
  CHECK_EQ(set_lock(again, F_SETLK, F_WRLCK, my_rank), 0);
  let_others_run();
  CHECK_FAILS(set_lock(fd, F_SETLK, F_WRLCK, next_rank), EAGAIN);
  let_others_run();
  close(again);
  let_others_run();
  CHECK_EQ(set_lock(fd, F_SETLK, F_WRLCK, next_rank), 0);
  close(fd);
}

TEST_CASE("ranks that wait for a lock take turns") {
  const int fd = open("counter", O_RDWR | O_CREAT, 0600);
  for (int use_flock = 0; use_flock < 2; ++use_flock) {
    CHECK_EQ(use_flock ? flock(fd, LOCK_EX) : set_lock(fd, F_SETLKW, F_WRLCK, 0), 0);
    const off_t size = lseek(fd, 0, SEEK_END);
    usleep(2000);
    CHECK_EQ(pwrite(fd, "x", 1, size), 1);
    CHECK_EQ(use_flock ? flock(fd, LOCK_UN) : set_lock(fd, F_SETLK, F_UNLCK, 0), 0);
    let_others_run();
  }
  CHECK_EQ(lseek(fd, 0, SEEK_END), 2 * world_size);
  CHECK_EQ(fsync(fd), 0);
  close(fd);
}

TEST_CASE("/proc/self and /dev/fd are the rank's") {
  char path[PATH_MAX];
  CHECK_TEXT(strrchr(realpath("/proc/self/exe", path), '/'), "/files");
  CHECK_TEXT(contents_of(text("/proc/%d/comm", getpid())), "files\n");
  const int fd = creat(text("seen.%d", my_rank), 0600);
  put(fd, "seen");
  dup2(fd, 300 + my_rank);
  let_others_run();
  CHECK_TEXT(contents_of(text("/dev/fd/%d", 300 + my_rank)), "seen");
  CHECK_TEXT(realpath(text("/proc/self/fd/%d", fd), path), text("%s/seen.%d", scratch, my_rank));
  int high = 0;
  DIR* listing = opendir("/proc/self/fd");
  for (const struct dirent* entry; (entry = readdir(listing)) != NULL;) {
    if (atoi(entry->d_name) >= 300) high += atoi(entry->d_name);
  }
  closedir(listing);
  CHECK_EQ(high, 300 + my_rank);
  close(300 + my_rank);
  close(fd);
}

TEST_CASE("a descriptor travels through a socket") {
  int pair[2];
  int ends[2];
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) | pipe(ends), 0);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
  char byte = 'x';
  struct iovec data = {&byte, 1};
  struct msghdr message = {NULL, 0, &data, 1, control, sizeof control, 0};
  struct cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), &ends[1], sizeof(int));
  CHECK_EQ(sendmsg(pair[0], &message, 0), 1);
  CHECK_EQ(recvmsg(pair[1], &message, 0), 1);
  int received = -1;
  memcpy(&received, CMSG_DATA(rights), sizeof received);
  CHECK(received != ends[1]);
  put(received, "y");
  CHECK(read(ends[0], &byte, 1) == 1 && byte == 'y');
}

TEST_CASE("both ends of a pseudo-terminal are the rank's") {
  int master = -1;
  int slave = -1;
  char line[8] = "";
  CHECK_EQ(openpty(&master, &slave, NULL, NULL, NULL), 0);
  put(master, "typed\n");
  CHECK_EQ(read(slave, line, sizeof line), 6);
  CHECK_TEXT(line, "typed\n");
}

TEST_CASE("a long read of a memory device is never cut short") {
  enum { size = 16 * mib };
  char* buffer = allocate(size, 1);
  const int fd = open("/dev/urandom", O_RDONLY);
  CHECK_EQ(read(fd, buffer, size), size);
  close(fd);
  free(buffer);
}

TEST_CASE("bad pointers and unknown calls fail as they should") {
  const long nowhere = 16;
  CHECK_FAILS(syscall(SYS_open, nowhere, O_RDONLY), EFAULT);
  CHECK_FAILS(syscall(SYS_write, STDOUT_FILENO, nowhere, 1), EFAULT);
  CHECK_FAILS(syscall(SYS_pipe, nowhere), EFAULT);
  CHECK_FAILS(syscall(SYS_rt_sigprocmask, -1, nowhere, NULL, 8), EFAULT);
  CHECK_FAILS(syscall(SYS_nanosleep, nowhere, NULL), EFAULT);
  CHECK_FAILS(syscall(4711), ENOSYS);
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

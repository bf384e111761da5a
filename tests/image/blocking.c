// A rank that blocks or spins lets the others run. In each case the sender waits for something that
// its partner does only after a message from it, so a worker that waited too would hang.
#include <netinet/in.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <time.h>

#include "posix.h"

static int pair_number(void) { return is_sender ? my_rank : partner; }

static void take_turns(void) {
  if (is_sender) signal_rank(partner);
  if (is_receiver) await_signal(partner);
  if (is_receiver) usleep(2000);
}

// Opening either end of a FIFO waits for the other.
static int open_fifo(const char* name) {
  const char* path = text("%s.%d", name, pair_number());
  if (is_sender) CHECK_EQ(mkfifo(path, 0600), 0);
  take_turns();
  const int fd = open(path, is_sender ? O_RDONLY : O_WRONLY);
  CHECK(fd >= 0);
  return fd;
}

static void* shared_page(const char* name) {
  const int fd = open(text("%s.%d", name, pair_number()), O_RDWR | O_CREAT, 0600);
  CHECK_EQ(ftruncate(fd, 4096), 0);
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  CHECK(page != MAP_FAILED);
  close(fd);
  return page;
}

static void send_a_lot(int fd) {
  enum { size = 3 * mib };
  char* bytes = allocate(size, 1);
  if (is_receiver) {
    fill_bytes(bytes, size, 1);
    CHECK_EQ(write(fd, bytes, size), size);
  } else {
    ssize_t got = 0;
    for (ssize_t more; (more = read(fd, bytes + got, size + 1 - got)) > 0;) got += more;
    CHECK_EQ(got, size);
    CHECK_BYTES(bytes, size, 1);
  }
  close(fd);
  free(bytes);
}

TEST_CASE("spinning on memory, on the clock, with sched_yield and with sleeps") {
  volatile int* flag = shared_page("flag");
  for (int round = 1; round <= 4; ++round) {
    take_turns();
    if (is_receiver) *flag = round;
    while (*flag < round) {
      if (round == 2) (void)time(NULL);
      if (round == 3) sched_yield();
      if (round == 4) usleep(100);
    }
  }
}

TEST_CASE("opening, reading and writing a FIFO") { send_a_lot(open_fifo("bulk")); }

TEST_CASE("poll, select and epoll") {
  const int fd = open_fifo("polled");
  const int epoll = epoll_create1(0);
  struct epoll_event event = {EPOLLIN, {.u32 = 4711}};
  CHECK_EQ(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), 0);
  for (int round = 0; round < 3; ++round) {
    struct pollfd question = {fd, POLLIN, 0};
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    if (is_sender) CHECK_EQ(poll(&question, 1, 2), 0);
    take_turns();
    if (is_receiver) {
      put(fd, "x");
      continue;
    }
    if (round == 0) CHECK(poll(&question, 1, -1) == 1 && question.revents == POLLIN);
    if (round == 1) CHECK(select(fd + 1, &set, NULL, NULL, NULL) == 1 && FD_ISSET(fd, &set));
    if (round == 2) CHECK(epoll_wait(epoll, &event, 1, -1) == 1 && event.data.u32 == 4711);
    char byte = 0;
    CHECK_EQ(read(fd, &byte, 1), 1);
  }
  close(epoll);
  close(fd);
}

TEST_CASE("accepting, connecting and streaming over loopback") {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (is_sender) {
    CHECK_EQ(bind(fd, (struct sockaddr*)&address, size) | listen(fd, 1), 0);
    CHECK_EQ(getsockname(fd, (struct sockaddr*)&address, &size), 0);
    MPI_Send(&address, sizeof address, MPI_BYTE, partner, 0, MPI_COMM_WORLD);
    send_a_lot(accept(fd, NULL, NULL));
  } else {
    MPI_Recv(&address, sizeof address, MPI_BYTE, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(connect(fd, (struct sockaddr*)&address, size), 0);
    send_a_lot(fd);
  }
}

TEST_CASE("a descriptor that must not block fails instead, and a socket's timeout holds") {
  int pair[2];
  char byte = 0;
  CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
  CHECK_FAILS(recv(pair[0], &byte, 1, MSG_DONTWAIT), EAGAIN);
  const struct timeval timeout = {0, 2000};
  setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  CHECK_FAILS(read(pair[0], &byte, 1), EAGAIN);
  fcntl(pair[1], F_SETFL, O_NONBLOCK);
  CHECK_FAILS(read(pair[1], &byte, 1), EAGAIN);
}

TEST_CASE("a POSIX semaphore in shared memory") {
  sem_t* semaphore = shared_page("semaphore");
  if (is_sender) CHECK_EQ(sem_init(semaphore, 1, 0), 0);
  take_turns();
  CHECK_EQ(is_sender ? sem_wait(semaphore) : sem_post(semaphore), 0);
}

TEST_CASE("a System V semaphore") {
  int id = is_sender ? semget(IPC_PRIVATE, 1, 0600) : -1;
  if (is_sender) MPI_Send(&id, 1, MPI_INT, partner, 0, MPI_COMM_WORLD);
  if (is_receiver) MPI_Recv(&id, 1, MPI_INT, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  take_turns();
  CHECK_EQ(semop(id, &(struct sembuf){0, is_sender ? -1 : 1, 0}, 1), 0);
  if (is_sender) semctl(id, 0, IPC_RMID);
}

TEST_CASE("waiting for a child") {
  const char* path = text("release.%d", pair_number());
  if (is_sender) CHECK_EQ(mkfifo(path, 0600), 0);
  take_turns();
  if (is_sender) CHECK_EQ(system(text("read line < %s", path)), 0);
  if (is_receiver) put(open(path, O_WRONLY | O_CLOEXEC), "go\n");
}

int main(int argc, char** argv) { return run_in_scratch(argc, argv); }

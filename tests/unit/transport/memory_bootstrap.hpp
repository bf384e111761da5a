#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "support/check.hpp"
#include "transport/bootstrap.hpp"

namespace vmpi {

/// Shared memory in which threads, or processes forked later, meet.
class Noticeboard {
 public:
  explicit Noticeboard(int count) : count_(count) {
    void* memory =
        mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    VMPI_CHECK(memory != MAP_FAILED && count <= most_processes);
    shared_ = new (memory) Shared;
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared_->barrier, &attributes, count);
  }
  ~Noticeboard() { munmap(shared_, sizeof(Shared)); }
  Noticeboard(const Noticeboard&) = delete;
  Noticeboard& operator=(const Noticeboard&) = delete;

  [[nodiscard]] int count() const { return count_; }
  void meet() { pthread_barrier_wait(&shared_->barrier); }

  std::vector<std::string> allgather(int process, const std::string& mine) {
    Notice& notice = shared_->notices[process];
    VMPI_CHECK(mine.size() <= sizeof notice.text);
    notice.size = mine.copy(notice.text, mine.size());
    meet();
    std::vector<std::string> all(count_);
    for (int i = 0; i < count_; ++i)
      all[i].assign(shared_->notices[i].text, shared_->notices[i].size);
    meet();
    return all;
  }

 private:
  static constexpr int most_processes = 8;

  struct Notice {
    std::size_t size;
    char text[16 << 10];
  };
  struct Shared {
    pthread_barrier_t barrier;
    Notice notices[most_processes];
  };

  int count_;
  Shared* shared_;
};

class MemoryBootstrap final : public Bootstrap {
 public:
  MemoryBootstrap(Noticeboard& board, int process) : board_(board), process_(process) {}

  [[nodiscard]] int process() const override { return process_; }
  [[nodiscard]] int process_count() const override { return board_.count(); }
  std::vector<std::string> allgather(const std::string& mine) override {
    return board_.allgather(process_, mine);
  }

 private:
  Noticeboard& board_;
  int process_;
};

}  // namespace vmpi

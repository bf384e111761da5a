#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "image/kernel/children.hpp"
#include "image/kernel/job.hpp"
#include "image/kernel/record_locks.hpp"
#include "image/kernel/streams.hpp"
#include "image/kernel/timers.hpp"
#include "image/loader/load.hpp"

namespace vmpi::image {

/// All that the kernel would know of a rank if it were a process. It outlives the rank's end.
struct Process {
  Process(Job& of, Rank& runs_as, const Gate& its_gate);

  /// Gives `file` the first free descriptor from `lowest`.
  int add_descriptor(File file, bool close_on_exec, int lowest = 0);

  /// Takes the result of a real call that makes a descriptor.
  int adopt_descriptor(long result);

  long close_descriptor(int fd);

  /// Null while it is the job's own.
  [[nodiscard]] File directory() const;
  [[nodiscard]] rlimit limit(int resource) const;
  [[nodiscard]] Loaded image() const;

  /// Tells the user, unless any rank has told them the same.
  void notice(const std::string& text) const;

  // These two need the mutex.
  [[nodiscard]] Thread* find_thread(int thread_id) const;
  [[nodiscard]] Duration cpu_time() const;

  Job& job;
  Rank& rank;
  const int id;
  const Gate gate;

  // Each of these has a lock of its own.
  AddressSpace memory;
  Descriptors descriptors;
  RecordLocks record_locks;
  Streams streams;
  std::atomic<mode_t> umask;

  /// Guards the rest. No thread suspends while it holds this, or any other lock.
  mutable std::mutex mutex;
  std::vector<Thread*> threads;  ///< oldest first
  std::vector<Thread*> futex_waiters;
  Duration ended_threads_time{};
  Loaded loaded;
  File working_directory;
  Limits limits;
  SignalActions actions;
  PendingSignals pending;
  Timers timers{*this};
  Children children{*this};

  /// The thread that has stopped all others, to exit, crash or exec.
  Thread* survivor = nullptr;
  int exit_status = 0;
  bool crashed = false;
};

}  // namespace vmpi::image

#pragma once

#include <sched.h>
#include <sys/resource.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <vector>

#include "image/kernel/descriptors.hpp"
#include "image/kernel/signals.hpp"
#include "image/memory/slots.hpp"
#include "image/outside/reactor.hpp"

namespace vmpi::image {

using Limits = std::array<rlimit, RLIM_NLIMITS>;

/// What all ranks of this process share, and what each inherits from it.
struct Job {
  Job(Scheduler& runs_on, Observer& reports_to, std::uint64_t stack_limit);
  ~Job();

  /// Null unless `id` is the process id of a rank that is here.
  [[nodiscard]] Process* find_process(int id) const;

  /// Null unless `address` is in the slot of a rank that is here.
  [[nodiscard]] const Process* owner_of(Address address) const;

  /// Whether `id` is of the kind that ranks and their threads have, and real processes never do.
  static bool is_virtual_id(int id);

  int new_thread_id();

  /// True the first time for each text.
  bool is_news(const std::string& text);

  /// The CPUs that a rank is told it has: its share of the job's, and at least one.
  [[nodiscard]] cpu_set_t cpus_of(int rank) const;

  Scheduler& scheduler;
  Observer& observer;
  Slots slots;
  std::size_t mapping_share = 0;
  int first_process_id;
  cpu_set_t cpus{};
  Reactor reactor{cpus};

  Limits limits{};
  SignalSet ignored_signals = 0;
  mode_t umask = 0;
  /// Held shared to create a file, and exclusively to do so under another umask than the job's.
  std::shared_mutex umask_mutex;

  /// For ranks' descriptors 0, 1 and 2.
  File input;
  File empty_input;
  std::array<File, 2> streams;

  std::vector<std::unique_ptr<Process>> processes;  ///< by rank; null for those elsewhere

 private:
  std::array<HostFd, 2> stream_readers_;
  std::atomic<unsigned> threads_made_{0};
  std::mutex told_mutex_;
  std::set<std::string> told_;
};

}  // namespace vmpi::image

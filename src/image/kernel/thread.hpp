#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "image/kernel/process.hpp"
#include "image/machine/registers.hpp"
#include "image/outside/offload.hpp"
#include "runtime/fiber.hpp"

namespace vmpi::image {

/// Results of a system call's handler that the program never sees. After `must_wait` the thread
/// parks, and the handler is called again; after `must_restart` a signal's handler runs first.
inline constexpr long must_wait = -5000;
inline constexpr long must_restart = -5001;

/// Whether SA_RESTART applies to a call, as signal(7) lists them.
enum class Restart { never, if_asked };

/// All that a system call remembers from one attempt to the next.
struct Wait {
  std::optional<Time> deadline;
  std::size_t progress = 0;  ///< bytes moved so far
  std::optional<ExpectedEvent> expected;
  std::optional<Offload> offload;
  std::vector<File> watched;
  std::vector<Reactor::Watch> watches;
};

/// A thread's place in a futex's queue. Guarded by the process's mutex.
struct FutexWait {
  Address address = 0;
  std::uint32_t bits = 0;
  bool woken = false;
};

/// A thread of a rank. Its fiber's own stack serves as the kernel stack, and holds nothing while
/// the program runs or a call waits.
struct Thread {
  Thread(Process& of, int its_id) : process(of), id(its_id) {}

  static Thread& of(const Fiber& fiber) { return *static_cast<Thread*>(fiber.user()); }

  /// Gives the thread a fiber that calls `entry`, and its process a thread. Needs the mutex.
  static void start(std::unique_ptr<Thread> thread, Fiber::Entry entry);

  [[nodiscard]] bool may_have_signal() const {
    return ((signals.pending.set() | process.pending.set()) & ~signals.blocked) != 0;
  }

  // For the handler of a call that cannot finish yet.

  /// What to return: `must_wait`, unless a signal interrupts the call.
  long block(Restart restart);

  /// Says that something other than a rank may end the wait, so that it is no deadlock.
  void expect_event();

  /// Has the thread woken when poll(2) would report one of `events`.
  void watch(const File& file, std::uint32_t events);

  /// Starts the call's timeout, unless an earlier attempt did.
  void set_timeout(Duration timeout);
  [[nodiscard]] Duration time_left() const;
  [[nodiscard]] bool timed_out() const { return wait.deadline && Clock::now() >= *wait.deadline; }

  /// Makes a real call on another thread, unless an earlier attempt did, and says what to return.
  long offload(HostCall call, Restart restart);
  long offloaded_result(Restart restart);

  /// Forgets what to watch and expect, before each attempt; or everything, once the call is over.
  void clear_watches();
  void end_wait();

  Registers registers;
  Process& process;
  int id;
  Fiber* fiber = nullptr;
  siginfo_t trap{};  ///< why it last entered the engine
  Wait wait;
  FutexWait futex;
  bool awaits_child = false;  ///< guarded by the process's mutex
  ThreadSignals signals;
  Address clear_id_at = 0;
  Address robust_list = 0;
  std::array<char, 16> name{};
};

}  // namespace vmpi::image

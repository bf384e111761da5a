// A rank's signals. None of this is known to the real kernel.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <optional>
#include <vector>

#include "image/machine/host.hpp"

namespace vmpi::image {

struct Process;
struct Thread;

using SignalSet = std::uint64_t;

inline constexpr int last_signal = 64;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }
inline constexpr SignalSet unblockable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

/// The kernel's `struct sigaction`, which differs from libc's.
struct SignalAction {
  static constexpr Address by_default = 0;
  static constexpr Address ignore = 1;

  Address handler = by_default;
  std::uint64_t flags = 0;
  Address restorer = 0;
  SignalSet mask = 0;
};

/// Indexed by signal number.
using SignalActions = std::array<SignalAction, last_signal + 1>;

class PendingSignals {
 public:
  /// Needs no lock.
  [[nodiscard]] SignalSet set() const { return set_.load(); }

  /// A standard signal is pending at most once; real-time signals queue.
  void add(const siginfo_t& info);

  /// Removes the lowest-numbered signal that is `wanted`.
  std::optional<siginfo_t> take(SignalSet wanted);

  /// Makes a signal that was taken the next of its number.
  void put_back(const siginfo_t& info);

  void discard(int signal);

  /// Whether the timer that makes `signal` has one pending.
  [[nodiscard]] bool has_from_timer(const siginfo_t& signal) const;

 private:
  std::atomic<SignalSet> set_{0};
  std::vector<siginfo_t> queue_;
};

/// A thread's part. Only the thread itself changes the masks, under its process's mutex.
struct ThreadSignals {
  SignalSet blocked = 0;
  SignalSet awaited = 0;  ///< by sigtimedwait
  PendingSignals pending;

  /// Of the last fault that a handler was given. Handlers often end by raising its signal again.
  int fault_signal = 0;
  Address fault_address = 0;

  /// The mask to go back to after a call, such as ppoll, that waits under another.
  std::optional<SignalSet> saved;
  stack_t alternate_stack{nullptr, SS_DISABLE, 0};

  /// The flags that sigaltstack reports to code whose stack pointer is `stack_pointer`.
  [[nodiscard]] int alternate_stack_flags(Address stack_pointer) const;
};

siginfo_t signal_info(int signal, int code, int sender = 0);

// These need the process's mutex.

[[nodiscard]] bool is_ignored(const Process& process, int signal);

/// Makes a signal pending for one thread, or for any if `thread` is null, and alerts it.
void post_signal(Process& process, Thread* thread, const siginfo_t& info);

/// Alerts threads to the process's signals again, after the one that was alerted has blocked them.
void offer_pending_signals(Process& process);

/// Takes the next signal that is `wanted` from the thread or its process.
std::optional<siginfo_t> take_signal(Thread& thread, SignalSet wanted);

// These take the mutex themselves.

void set_blocked(Thread& thread, SignalSet blocked);

/// Sends the thread a signal of its own making, such as SIGPIPE.
void raise_signal(Thread& thread, int signal);

/// The action for the signal that the thread will get on its way back to the program, if any.
std::optional<SignalAction> claim_signal(Thread& thread);

}  // namespace vmpi::image

#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "runtime/fiber.hpp"

namespace vmpi::api {

/// In native mode a rank's threads are the kernel's, and take turns at being its one fiber. Turns
/// come in order of arrival. A thread that waits in MPI gives up its turn when others are queuing.
class Turnstile {
 public:
  explicit Turnstile(Fiber& fiber) : fiber_(fiber) {}

  /// A thread may enter again from a callback.
  void enter() {
    if (holder_.load(std::memory_order_relaxed) != __builtin_thread_pointer()) {
      const std::uint32_t ticket = next_.fetch_add(1);
      while (serving_.load(std::memory_order_acquire) != ticket) {
        fiber_.wake();
        std::this_thread::yield();
      }
    }
    hold();
  }

  bool try_enter() {
    std::uint32_t ticket = serving_.load(std::memory_order_acquire);
    if (!next_.compare_exchange_strong(ticket, ticket + 1)) return false;
    hold();
    return true;
  }

  void leave() {
    if (--depth_ != 0) return;
    holder_.store(nullptr, std::memory_order_relaxed);
    serving_.store(serving_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  /// For the thread whose turn it is: whether leaving would let another in.
  [[nodiscard]] bool wanted() const { return depth_ == 1 && next_.load() - serving_.load() > 1; }

 private:
  void hold() {
    holder_.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    ++depth_;
  }

  Fiber& fiber_;
  std::atomic<std::uint32_t> next_{0};
  std::atomic<std::uint32_t> serving_{0};
  std::atomic<const void*> holder_{nullptr};
  int depth_ = 0;
};

}  // namespace vmpi::api

#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "runtime/fiber.hpp"

namespace vmpi::api {

/// In native mode a rank's threads are the kernel's, and take turns at being its one fiber. Turns
/// come in order of arrival. Of the threads that wait in MPI, one parks the fiber, and so keeps
/// messages moving. The others are *bystanders*: they sleep, and each gets another turn whenever
/// the fiber has been woken or a call has returned.
class Turnstile {
 public:
  explicit Turnstile(Fiber& fiber) : fiber_(fiber) {}

  /// A thread may enter again from a signal handler.
  void enter() {
    if (holder_.load(std::memory_order_relaxed) != __builtin_thread_pointer()) {
      const std::uint32_t ticket = next_.fetch_add(1);
      if (serving_.load() != ticket) [[unlikely]] {
        fiber_.wake();
        await_turn(ticket);
      }
    }
    hold();
  }

  bool try_enter() {
    std::uint32_t ticket = serving_.load();
    if (!next_.compare_exchange_strong(ticket, ticket + 1)) return false;
    hold();
    return true;
  }

  void leave() {
    if (--depth_ != 0) return;
    recall_bystanders();
    pass_on();
  }

  /// For the thread whose turn it is, in place of Fiber::park.
  void wait();

 private:
  struct Bystander;

  void hold() {
    holder_.store(__builtin_thread_pointer(), std::memory_order_relaxed);
    ++depth_;
  }
  void pass_on() {
    holder_.store(nullptr, std::memory_order_relaxed);
    if (serving_.fetch_add(1) + 1 != next_.load()) [[unlikely]]
      announce_turn();
  }
  void recall_bystanders();
  void await_turn(std::uint32_t ticket);
  void announce_turn();

  Fiber& fiber_;
  std::atomic<std::uint32_t> next_{0};
  std::atomic<std::uint32_t> serving_{0};
  std::atomic<const void*> holder_{nullptr};
  std::mutex mutex_;
  std::condition_variable turn_changed_;

  // For the thread whose turn it is.
  int depth_ = 0;
  Bystander* bystanders_ = nullptr;
};

}  // namespace vmpi::api

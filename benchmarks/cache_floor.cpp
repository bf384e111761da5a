// The floor under two ranks on two cores: the same traffic between bare threads, with no MPI.
#include <fmt/core.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "runtime/cores.hpp"

namespace {

struct alignas(128) Line {
  void await(long step) const {
    while (word.load(std::memory_order_acquire) < step) {
    }
  }

  std::atomic<long> word{0};
};

/// Microseconds for each call of `step(thread, number)`, which two threads make in lockstep.
template <typename Step>
double time_steps(const vmpi::Cores& cores, Step step) {
  constexpr long steps = 1'000'000;
  const auto run = [&](int thread) {
    cores.bind(thread, 2);
    for (long number = 1; number <= steps; ++number) step(thread, number);
  };
  const auto start = std::chrono::steady_clock::now();
  std::thread other(run, 1);
  run(0);
  other.join();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         steps;
}

}  // namespace

int main() {
  const vmpi::Cores cores;
  std::array<Line, 2> balls;
  const double round_trip = time_steps(cores, [&](int thread, long number) {
    if (thread == 1) balls[1].await(number);
    balls[1 - thread].word.store(number, std::memory_order_release);
    if (thread == 0) balls[0].await(number);
  });

  std::array<Line, 2> windows;
  std::array<Line, 2> arrivals;
  const double put_fence = time_steps(cores, [&](int thread, long number) {
    windows[1 - thread].word.store(number, std::memory_order_relaxed);
    arrivals[thread].word.store(number, std::memory_order_release);
    arrivals[1 - thread].await(number);
    windows[thread].await(number);
  });
  fmt::print("ping-pong, one way: {:.3f} us\nput, barrier and read: {:.3f} us\n", round_trip / 2,
             put_fence);
}

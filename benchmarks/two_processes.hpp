// What raw_fabric and port_costs share, so that their figures can be compared.
#pragma once

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <vector>

#include "transport/memory_bootstrap.hpp"
#include "transport/options.hpp"

namespace vmpi {

inline constexpr std::size_t ping_pong_sizes[] = {8, 64, 1 << 10, 16 << 10, 256 << 10, 4 << 20};

/// Binds the caller to the `index`th of the CPUs that it may use, if there are so many.
inline void bind_to_cpu(int index) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed) || index-- > 0) continue;
    CPU_ZERO(&allowed);
    CPU_SET(cpu, &allowed);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return;
  }
}

/// A `main` that runs `body(bootstrap, options)` in two processes, over loopback, with the provider
/// that the first argument names.
int run_in_two_processes(int argc, char** argv, auto body) try {
  std::random_device random;
  const auto word = [&] { return std::uint64_t{random()} << 32 | random(); };
  const NetworkOptions options{.provider = argc > 1 ? argv[1] : "tcp", .secret = {word(), word()}};
  Noticeboard board(2);
  const pid_t child = fork();
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  MemoryBootstrap bootstrap(board, child == 0 ? 1 : 0);
  bind_to_cpu(bootstrap.process());
  body(bootstrap, options);
  int status = 0;
  if (child != 0) waitpid(child, &status, 0);
  return status == 0 ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}: {}\n", argv[0], error.what());
  return 1;
}

/// The time of one `round` in microseconds: the median over batches, after one to warm up.
double time_round(std::size_t bytes, auto round) {
  const int rounds = bytes > (64 << 10) ? 5 : 200;
  std::vector<double> times(32);
  for (double& time : times) {
    const Time start = Clock::now();
    for (int i = 0; i < rounds; ++i) round();
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count() / rounds;
  }
  std::sort(times.begin() + 1, times.end());
  return times[times.size() / 2];
}

inline void print_ping_pong(std::size_t bytes, double round_trip) {
  fmt::print("ping-pong {:8} B {:9.2f} us one way {:7.0f} MB/s\n", bytes, round_trip / 2,
             2 * static_cast<double>(bytes) / round_trip);
}

}  // namespace vmpi

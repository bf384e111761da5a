// port_costs [PROVIDER [WORKERS]]: what a Port costs, to set against raw_fabric. With WORKERS, it
// has every worker talk to every worker of the other process, and shows memory and idle CPU time.
#include <sys/resource.h>

#include <ctime>

#include "transport/node.hpp"
#include "transport/wire.hpp"
#include "two_processes.hpp"

namespace {

using namespace vmpi;
using namespace std::chrono_literals;

/// The one worker of a process, talking to the other's.
class Talker {
 public:
  Talker(Node& node, Fiber& self, Port& port)
      : self_(self), port_(port), leads_(node.process == 0), other_{1 - node.process, 0} {
    node.on_record = [this](Worker&, Place, std::span<const std::byte> record) {
      std::ranges::copy(record, in_.begin());
      ++unread_;
      return true;
    };
  }

  void ping_pong(std::size_t bytes) {
    const bool bulk = bytes > Port::max_record;
    const double time = time_round(bytes, [&] {
      for (const bool sends : {leads_, !leads_}) {
        if (sends) {
          bulk ? send_bulk(bytes) : send(1, bytes);
        } else {
          bulk ? receive_bulk(bytes) : receive(1);
        }
      }
    });
    if (leads_) print_ping_pong(bytes, time);
  }

  void burst(int count, std::size_t bytes) {
    const double time = time_round(bytes, [&] {
      if (leads_) send(count, bytes);
      receive(leads_ ? 1 : count);
      if (!leads_) send(1, 8);
    });
    if (leads_) fmt::print("{} records of {} B and a reply: {:.1f} us\n", count, bytes, time);
  }

  /// How long the end of a burst is held while its rank computes.
  void burst_then_compute() {
    std::vector<Duration> delays(500);
    for (Duration& delay : delays) {
      if (leads_) {
        send(8, 8);
        const Time start = Clock::now();
        while (!self_.worker().needs_attention() && Clock::now() - start < 4ms) {
        }
        delay = Clock::now() - start;
      }
      receive(leads_ ? 1 : 8);
      if (!leads_) send(1, 8);
    }
    std::ranges::sort(delays);
    if (!leads_) return;
    fmt::print("a burst is held by a computing rank for {} us (median), {} us (99th percentile)\n",
               delays[250] / 1us, delays[495] / 1us);
  }

 private:
  void send(int count, std::size_t bytes) {
    for (int i = 0; i < count; ++i) {
      std::memcpy(port_.reserve(other_, bytes), out_.data(), bytes);
      port_.publish();
    }
  }

  void receive(int count) {
    park_until(self_, [&] { return unread_ >= count; });
    unread_ -= count;
  }

  void send_bulk(std::size_t bytes) {
    receive(1);
    Completion sent(self_);
    port_.send_bulk(other_, transport::load<std::uint64_t>(in_), {out_.data(), bytes}, sent);
    park_until(self_, [&] { return sent.done; });
  }

  void receive_bulk(std::size_t bytes) {
    Completion received(self_);
    send_value(port_, other_, port_.receive_bulk(other_, {bulk_in_.data(), bytes}, received));
    park_until(self_, [&] { return received.done; });
  }

  Fiber& self_;
  Port& port_;
  bool leads_;
  Place other_;
  int unread_ = 0;
  std::vector<std::byte> in_{Port::max_record};
  std::vector<std::byte> bulk_in_{std::ranges::max(ping_pong_sizes)};
  std::vector<std::byte> out_{bulk_in_.size(), std::byte{1}};
};

void measure_times(Node& node) {
  node.run([&](Fiber& self, Port& port) {
    Talker talker(node, self, port);
    for (const std::size_t bytes : ping_pong_sizes) talker.ping_pong(bytes);
    talker.burst(64, 8);
    talker.burst(96, 1024);
    talker.burst_then_compute();
  });
}

void measure_footprint(Node& node) {
  const int workers = node.scheduler.worker_count();
  std::vector<int> heard(workers);
  node.on_record = [&](Worker& here, Place, auto) { return ++heard[here.index()] > 0; };
  node.run([&](Fiber& self, Port& port) {
    const int me = self.worker().index();
    for (int to = 0; to < workers; ++to) send_value(port, {1 - node.process, to}, me);
    park_until(self, [&] { return heard[me] == workers; });
    const auto rest_until = [&](Time end) {
      while (Clock::now() < end) self.park_until(end);
    };
    const Time start = Clock::now();
    rest_until(start + 2s);
    const std::clock_t before = std::clock();
    rest_until(start + 4s);
    const double busy = 100.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / 2;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    if (node.process == 0 && me == 0) {
      fmt::print("{} workers: {} MiB resident, {:.1f}% of a core when idle\n", workers,
                 usage.ru_maxrss >> 10, busy);
    }
    rest_until(start + 5s);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return run_in_two_processes(argc, argv, [&](Bootstrap& bootstrap, const NetworkOptions& options) {
    Node node(bootstrap, argc > 2 ? std::stoi(argv[2]) : 1, options);
    if (node.process == 0) fmt::print("{}\n", node.network.provider());
    argc > 2 ? measure_footprint(node) : measure_times(node);
    if (!node.network.close()) throw std::runtime_error(node.failures().at(0).text);
  });
}

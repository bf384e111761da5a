#include <doctest/doctest.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "transport/library.hpp"
#include "transport/node.hpp"
#include "transport/quarantine.hpp"
#include "transport/rings.hpp"
#include "transport/wire.hpp"

namespace vmpi {
namespace {

using namespace std::chrono_literals;
using transport::load;
using Bytes = std::span<const std::byte>;

/// Runs `test` on each provider, as it is and shuffled.
void on_each_network(const std::function<void(NetworkOptions)>& test) {
  std::vector<std::string> providers = {"tcp"};
  {
    // In libfabric 2.6, shm crashes when both ends are in one address space, as they are here.
    const transport::Quarantine quarantine(/*one_host=*/true);
    if (transport::Library::get().version.starts_with("1.")) providers.emplace_back("shm");
  }
  for (const std::string& provider : providers) {
    for (const bool shuffled : {false, true}) {
      SUBCASE((provider + (shuffled ? ", shuffled" : "")).c_str()) {
        test(options_for(provider, shuffled ? std::optional(7) : std::nullopt));
      }
    }
  }
}

void fill(std::span<std::byte> bytes, std::uint32_t seed) {
  for (std::byte& byte : bytes) byte = std::byte((seed = seed * 1664525 + 1013904223) >> 24);
}

bool is_filled(Bytes bytes, std::uint32_t seed) {
  std::vector<std::byte> expected(bytes.size());
  fill(expected, seed);
  return std::ranges::equal(bytes, expected);
}

void close_cleanly(Node& node) {
  CHECK(node.network.close());
  for (const Node::Note& failure : node.failures()) FAIL_CHECK(failure.text);
}

/// Sends the calling thread signals that interrupt its system calls, as ticks do.
class SignalStorm {
 public:
  SignalStorm()
      : thread_([target = pthread_self()](const std::stop_token& stop) {
          struct sigaction action {};
          action.sa_handler = [](int) {};
          sigaction(SIGURG, &action, nullptr);
          for (; !stop.stop_requested(); std::this_thread::sleep_for(100us)) {
            pthread_kill(target, SIGURG);
          }
        }) {}

 private:
  std::jthread thread_;
};

TEST_CASE("every worker's records reach every other process's workers once and intact") {
  on_each_network([](const NetworkOptions& options) {
    static constexpr std::uint32_t each = 150;
    const std::vector workers = {2, 1, 3};
    run_job(workers, options, [&](Node& node) {
      const auto seed_of = [](Place from, Place to, std::uint32_t number) {
        return (((number * 3 + from.process) * 3 + from.worker) * 3 + to.process) * 3 + to.worker;
      };
      const auto size_of = [](std::uint32_t number) -> std::size_t {
        return number % 50 == 7 ? Port::max_record : 4 + number * number % (number % 3 ? 90 : 5000);
      };
      const std::size_t expected = each * (6 - workers[node.process]);
      std::vector<std::set<std::uint32_t>> seen(workers[node.process]);
      node.on_record = [&](Worker& here, Place from, Bytes record) {
        const auto number = load<std::uint32_t>(record);
        const auto seed = seed_of(from, {node.process, here.index()}, number);
        return reinterpret_cast<std::uintptr_t>(record.data()) % 8 == 0 &&
               record.size() == size_of(number) && is_filled(record.subspan(4), seed) &&
               seen[here.index()].insert(seed).second;
      };
      const SignalStorm storm;
      node.run([&](Fiber& self, Port& port) {
        const Place me{node.process, self.worker().index()};
        for (std::uint32_t number = 0; number < each; ++number) {
          for (Place to; to.process < 3; ++to.process) {
            if (to.process == me.process) continue;
            for (to.worker = 0; to.worker < node.network.worker_count(to.process); ++to.worker) {
              const std::span room(port.reserve(to, size_of(number)), size_of(number));
              std::memcpy(room.data(), &number, 4);
              fill(room.subspan(4), seed_of(me, to, number));
              port.publish();
            }
          }
        }
        park_until(self, [&] { return seen[me.worker].size() == expected; });
      });
      const std::uint64_t total = expected * seen.size();
      CHECK(node.network.traffic() == Traffic{total, total, 0});
      close_cleanly(node);
    });
  });
}

/// Both processes receive transfers of these sizes, all at once, and send them last first.
void exchange_transfers(const NetworkOptions& options, const std::vector<std::size_t>& sizes) {
  run_job({1, 1}, options, [&](Node& node) {
    const Place other{1 - node.process, 0};
    const std::size_t count = sizes.size();
    std::vector<std::uint64_t> tickets(count);
    std::size_t offered = 0;
    node.on_record = [&](Worker&, Place, Bytes record) {
      const auto [index, ticket] = load<std::array<std::uint64_t, 2>>(record);
      tickets[index] = ticket;
      ++offered;
      return true;
    };
    std::vector<std::vector<std::byte>> in(count);
    std::vector<std::vector<std::byte>> out(count);
    std::vector<Completion> completions(2 * count);
    const SignalStorm storm;
    node.run([&](Fiber& self, Port& port) {
      for (Completion& completion : completions) completion.fiber = &self;
      for (std::uint64_t i = 0; i < count; ++i) {
        in[i].resize(sizes[i]);
        send_value(port, other, std::array{i, port.receive_bulk(other, in[i], completions[i])});
      }
      CHECK(node.network.traffic().transfers_in_progress == count - std::ranges::count(sizes, 0));
      park_until(self, [&] { return offered == count; });
      for (std::size_t i = count; i-- > 0;) {
        out[i].resize(sizes[i]);
        fill(out[i], 2 * i + node.process);
        port.send_bulk(other, tickets[i], out[i], completions[count + i]);
      }
      park_until(self, [&] { return std::ranges::all_of(completions, &Completion::done); });
    });
    for (std::size_t i = 0; i < count; ++i) CHECK(is_filled(in[i], 2 * i + other.process));
    CHECK(node.network.traffic().transfers_in_progress == 0);
    close_cleanly(node);
  });
}

TEST_CASE("bulk transfers of any length arrive, in pieces or whole, registered or not") {
  on_each_network([](NetworkOptions options) {
    const std::vector<std::size_t> sizes = {0, 1, 4097, 99'999, 100'000, 100'001, 3'000'001};
    exchange_transfers(options, sizes);
    options.largest_piece = 100'000;
    options.always_register = true;
    exchange_transfers(options, sizes);
  });
}

TEST_CASE("more transfers than a provider's queues hold all end, whichever is sent first") {
  on_each_network([](const NetworkOptions& options) {
    exchange_transfers(options, std::vector<std::size_t>(2500, 300));
  });
}

/// Process 0 runs `sender` once connected; process 1 counts records in `read` until `total`.
/// Returns the numbers in the records, a vector for each packet.
std::vector<std::vector<int>> observe(const NetworkOptions& options, int total,
                                      std::atomic<int>& read,
                                      const std::function<void(Fiber&, Port&)>& sender) {
  std::vector<std::vector<int>> packets;
  run_job({1, 1}, options, [&](Node& node) {
    bool greeted = false;
    const std::byte* next = nullptr;
    node.on_record = [&](Worker& here, Place from, Bytes record) {
      if (!std::exchange(greeted, true)) {
        if (node.process == 1) send_value(*here.port(), from, 0);
        return true;
      }
      if (record.data() != next) packets.emplace_back();
      next = record.data() + transport::footprint(record.size());
      packets.back().push_back(load<int>(record));
      ++read;
      return true;
    };
    node.run([&](Fiber& self, Port& port) {
      if (node.process == 1) return park_until(self, [&] { return read == total; });
      send_value(port, {1, 0}, 0);
      park_until(self, [&] { return greeted; });
      sender(self, port);
    });
    close_cleanly(node);
  });
  return packets;
}

void send_numbers(Port& port, int count) {
  for (int number = 0; number < count; ++number) send_value(port, {1, 0}, number);
}

TEST_CASE("a lone record leaves without another call") {
  std::atomic<int> read = 0;
  observe(options_for("tcp"), 1, read, [&](Fiber&, Port& port) {
    send_numbers(port, 1);
    sleep_until([&] { return read == 1; });
  });
  CHECK(read == 1);
}

TEST_CASE("a burst shares packets, and leaves even if its rank then only computes") {
  std::atomic<int> read = 0;
  const auto packets = observe(options_for("tcp"), 64, read, [&](Fiber& self, Port& port) {
    send_numbers(port, 64);
    while (read < 64) {
      if (self.worker().needs_attention()) self.attend();
    }
  });
  CHECK(packets.size() < 32);
}

TEST_CASE("nothing is held back from a rank that cannot be interrupted") {
  NetworkOptions options = options_for("tcp");
  options.interruptible = false;
  std::atomic<int> read = 0;
  const auto packets = observe(options, 64, read, [&](Fiber&, Port& port) {
    send_numbers(port, 64);
    sleep_until([&] { return read == 64; });
  });
  CHECK(packets.size() == 64);
}

TEST_CASE("the shuffle switch reorders records") {
  std::atomic<int> read = 0;
  std::vector<int> order;
  const auto sender = [](Fiber&, Port& port) { send_numbers(port, 500); };
  for (const auto& packet : observe(options_for("tcp", 1), 500, read, sender)) {
    order.insert(order.end(), packet.begin(), packet.end());
  }
  CHECK(order.size() == 500);
  CHECK(!std::ranges::is_sorted(order));
}

TEST_CASE("a port backs up while its peer does not read, and closing delivers it all") {
  on_each_network([](const NetworkOptions& options) {
    std::atomic<int> sent = 0;
    run_job({1, 1}, options, [&](Node& node) {
      int read = 0;
      node.on_record = [&](Worker&, Place, Bytes) { return ++read > 0; };
      if (node.process == 1) sleep_until([&] { return sent > 0; });
      node.run([&](Fiber& self, Port& port) {
        if (node.process == 1) return park_until(self, [&] { return read == sent; });
        int count = 0;
        for (; !port.backed_up({1, 0}); ++count) {
          send_value(port, {1, 0}, std::array<char, 10'000>{});
          port.poll(/*urgent=*/true);
        }
        CHECK(count > 100);
        sent = count;
      });
      close_cleanly(node);
    });
  });
}

TEST_CASE("a worker asleep on its port is woken by another thread, a deadline or a record") {
  on_each_network([](const NetworkOptions& options) {
    run_job({1, 1}, options, [&](Node& node) {
      bool heard = false;
      node.on_record = [&](Worker&, Place, Bytes) { return heard = true; };
      node.run([&](Fiber& self, Port& port) {
        if (node.process == 1) return park_until(self, [&] { return heard; });
        std::atomic<bool> woken = false;
        const std::jthread waker([&] {
          std::this_thread::sleep_for(5ms);
          woken = true;
          self.wake();
        });
        park_until(self, [&] { return woken.load(); });
        self.park_until(Clock::now() + 5ms);
        send_value(port, {1, 0}, 1);
      });
      CHECK(heard == (node.process == 1));
      close_cleanly(node);
    });
  });
}

/// Polls until the port takes the write.
void write_value(Port& port, Place to, const auto& value) {
  while (!port.try_write(to, std::as_bytes(std::span(&value, 1)))) {
    port.poll(/*urgent=*/true);
    std::this_thread::yield();
  }
}

TEST_CASE("written records arrive once and whole, lap after lap, though writes are torn and late") {
  constexpr std::uint32_t count = 5 * transport::Rings::ring_cells;
  using Value = std::array<std::byte, Port::max_written>;
  on_each_network([&](NetworkOptions options) {
    options.writes = true;
    for (const bool registers : {false, true}) {
      options.always_register = registers;
      run_job({1, 2}, options, [&](Node& node) {
        std::array<std::uint32_t, 2> read{};
        std::uint32_t wrong = 0;
        node.on_record = [&](Worker&, Place from, Bytes record) {
          const bool whole = record.size() == sizeof(Value) &&
                             is_filled(record, from.worker * count + read.at(from.worker)++);
          wrong += whole ? 0 : 1;
          return true;
        };
        node.run([&](Fiber& self, Port& port) {
          if (node.process == 0)
            return park_until(self, [&] { return read == std::array{count, count}; });
          for (std::uint32_t number = 0; number < count; ++number) {
            Value value;
            fill(value, self.worker().index() * count + number);
            write_value(port, {0, 0}, value);
            if (number == count - 2) self.park_until(Clock::now() + 20ms);  // the reader sleeps
          }
        });
        close_cleanly(node);
        CHECK(wrong == 0);
        const Traffic traffic = node.network.traffic();
        CHECK((node.process == 0 ? traffic.records_read : traffic.records_sent) == 2 * count);
      });
    }
  });
}

TEST_CASE("writers beyond the rings that a port has are left to send messages") {
  constexpr int rings = transport::Rings::most_rings;
  NetworkOptions options = options_for("tcp");
  options.writes = true;
  std::atomic<int> granted = 0;
  run_job({1, rings + 2}, options, [&](Node& node) {
    int read = 0;
    node.on_record = [&](Worker&, Place, Bytes) { return ++read > 0; };
    node.run([&](Fiber& self, Port& port) {
      if (node.process == 0) return park_until(self, [&] { return read == rings + 2; });
      const std::array<std::byte, 8> value{};
      // Those who are left over go on asking for a while.
      for (int further = 0; further < 10; further += granted >= rings ? 1 : 0) {
        if (port.try_write({0, 0}, value)) return void(++granted);
        self.park_until(Clock::now() + 5ms);
      }
      send_value(port, {0, 0}, value);
    });
    close_cleanly(node);
  });
  CHECK(granted.load() == rings);
}

TEST_CASE("nothing is written to a process that did not ask for writes") {
  Noticeboard board(2);
  in_threads(2, [&](int process) {
    NetworkOptions options = options_for("tcp");
    options.writes = process == 1;
    MemoryBootstrap bootstrap(board, process);
    Node node(bootstrap, 1, options);
    int read = 0;
    node.on_record = [&](Worker&, Place, Bytes) { return ++read > 0; };
    node.run([&](Fiber& self, Port& port) {
      for (int round = 1; round <= 5; ++round) {
        CHECK(!port.try_write({1 - process, 0}, std::array<std::byte, 8>{}));
        send_value(port, {1 - process, 0}, round);
        park_until(self, [&] { return read >= round; });
      }
    });
    close_cleanly(node);
  });
}

TEST_CASE("a record that the reader rejects is a failure of its sender, told to all") {
  run_job({1, 1, 1}, options_for("tcp"), [&](Node& node) {
    bool heard = false;
    node.on_record = [&](Worker&, Place, Bytes) { return !(heard = true); };
    node.run([&](Fiber& self, Port& port) {
      if (node.process == 2) send_value(port, {1, 0}, 1);
      if (node.process == 1) park_until(self, [&] { return heard; });
    });
    CHECK(!node.network.close());
    REQUIRE(node.failures().size() == 1);
    CHECK(node.failures()[0].process == 2);
    CHECK(node.failures()[0].text == "it sent a malformed packet (noticed by process 1)");
  });
}

}  // namespace
}  // namespace vmpi

#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "transport/node.hpp"

namespace vmpi {
namespace {

using namespace std::chrono_literals;

NetworkOptions impatient(const std::string& provider) {
  NetworkOptions options = options_for(provider);
  options.silence_limit = 1s;
  return options;
}

int files_of(pid_t process) {
  const std::string prefix = "vmpi-network-" + std::to_string(process) + "-";
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator("/dev/shm")) {
    count += file.path().filename().string().starts_with(prefix) ? 1 : 0;
  }
  return count;
}

TEST_CASE("control messages of any length come in order, all before closing ends") {
  const auto message = [](int from, int number) {
    return std::string(number * number * 50, static_cast<char>(from + number));
  };
  for (const auto shuffle : {std::optional<std::uint64_t>(), std::optional<std::uint64_t>(3)}) {
    run_job({1, 2, 1}, options_for("tcp", shuffle), [&](Node& node) {
      for (int number = 0; number < 40; ++number) {
        for (int to = 0; to < 3; ++to) node.network.send(to, message(node.process, number));
      }
      CHECK(node.network.close());
      std::vector counts(3, 0);
      for (const auto& [from, text] : node.messages())
        CHECK((text == message(from, counts[from]++)));
      CHECK(counts == std::vector(3, 40));
    });
  }
}

TEST_CASE("neither a process that never polls nor one that has finished is taken for lost") {
  run_job({1, 1, 1}, impatient("shm"), [&](Node& node) {
    if (node.process == 1) sleep_until([&] { return node.periods > 14; });
    CHECK(node.network.close());
    CHECK(node.failures().empty());
  });
  CHECK(files_of(getpid()) == 0);
}

TEST_CASE("every survivor hears of a process that is killed or falls silent") {
  int signal = SIGKILL;
  std::string provider = "shm";
  SUBCASE("killed") {}
  SUBCASE("silent, with its connections open") {
    signal = SIGSTOP;
    provider = "tcp";
  }
  constexpr int victim = 3;
  Noticeboard board(4);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    MemoryBootstrap bootstrap(board, victim);
    Node node(bootstrap, 2, impatient(provider));
    sleep_until([&] { return node.messages().size() == 3; });
    raise(signal);
    _exit(1);
  }
  in_threads(3, [&](int process) {
    MemoryBootstrap bootstrap(board, process);
    Node node(bootstrap, 1, impatient(provider));
    node.network.send(victim, "ready");
    if (process == 1) sleep_until([&] { return !node.failures().empty(); });
    CHECK(!node.network.close());
    REQUIRE(!node.failures().empty());
    CHECK(node.failures()[0].process == victim);
  });
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);

  CHECK(files_of(child) == (provider == "shm" ? 2 : 0));
  remove_network_files(child);
  CHECK(files_of(child) == 0);
}

}  // namespace
}  // namespace vmpi

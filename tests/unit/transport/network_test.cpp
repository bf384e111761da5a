#include <doctest/doctest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "transport/library.hpp"
#include "transport/node.hpp"

// libfabric 1.17 leaks a few hundred bytes of its own for each endpoint and connection.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libfabric.so";
}

namespace vmpi {
namespace {

/// What each process throws, if process 0 has the first options and process 1 the second.
std::string refusal(const NetworkOptions& first, const NetworkOptions& second) {
  Noticeboard board(2);
  std::string errors[2];
  in_threads(2, [&](int process) {
    try {
      MemoryBootstrap bootstrap(board, process);
      const Node node(bootstrap, 1, process == 0 ? first : second);
    } catch (const std::runtime_error& error) {
      errors[process] = error.what();
    }
  });
  CHECK(errors[0] == errors[1]);
  CHECK(errors[0].find('\n') == std::string::npos);
  return errors[0];
}

bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("ranks inherit no change to the environment or to signals") {
  const auto state = [] {
    std::set<std::string> all;
    for (char** entry = environ; *entry != nullptr; ++entry) all.emplace(*entry);
    for (int signal = 1; signal < SIGRTMIN; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all.insert(std::to_string(signal) + " " +
                 std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)));
    }
    return all;
  };
  setenv("FI_TCP_IFACE", "absent0", 1);
  const auto before = state();
  Noticeboard board(1);
  MemoryBootstrap bootstrap(board, 0);
  const Node node(bootstrap, 1, options_for("shm"));
  CHECK(state() == before);
  unsetenv("FI_TCP_IFACE");
}

TEST_CASE("a network leaves no descriptor open") {
  const auto open_descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto job = [] {
    run_job({2, 1}, options_for("tcp"), [](Node& node) { CHECK(node.network.close()); });
  };
  job();  // the library itself may keep some
  const auto before = open_descriptors();
  job();
  CHECK(open_descriptors() == before);
}

TEST_CASE("a job on one host listens on loopback only") {
  Noticeboard board(1);
  MemoryBootstrap bootstrap(board, 0);
  const Node node(bootstrap, 2, options_for("tcp"));
  int listeners = 0;
  for (int descriptor = 3; descriptor < 256; ++descriptor) {
    int listening = 0;
    socklen_t size = sizeof listening;
    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size);
    if (listening == 0) continue;
    sockaddr_in address{};
    size = sizeof address;
    getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    CHECK(address.sin_family == AF_INET);
    CHECK(ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK);
    ++listeners;
  }
  CHECK(listeners == 3);
}

TEST_CASE("a job on several hosts takes an interface by name or by address") {
  NetworkOptions options = options_for("");
  options.one_host = false;
  for (const char* interface : {"lo", "127.0.0.1"}) {
    options.interface = interface;
    run_job({1, 1}, options, [](Node& node) {
      CHECK((node.network.provider() == "tcp" || node.network.provider() == "net"));
      CHECK(node.network.close());
    });
  }
  options.interface = "absent0";
  CHECK(contains(refusal(options, options), "no usable provider on interface 'absent0'"));
  options.provider = "shm";
  CHECK(refusal(options, options) == "provider 'shm' cannot join several hosts");
}

TEST_CASE("a provider that is unknown, or not everyone's, stops every process") {
  const NetworkOptions unknown = options_for("pigeon");
  const std::string error = refusal(unknown, unknown);
  CHECK(contains(error, "has no usable provider 'pigeon'; it offers "));
  CHECK(contains(error, "tcp"));
  CHECK(refusal(options_for("tcp"), unknown) == "process 1: " + error);
  CHECK(contains(refusal(options_for("tcp"), options_for("shm")), "but process 1 has shm"));
}

TEST_CASE("a missing library is named, with its package") {
  CHECK_THROWS_WITH(transport::Library("libfabric.so.0.absent"),
                    doctest::Contains("(Debian's libfabric1): libfabric.so.0.absent"));
}

TEST_CASE("the shuffle seed comes from the environment") {
  setenv("VMPI_TEST_SHUFFLE", "42", 1);
  CHECK(NetworkOptions().shuffle == 42);
  setenv("VMPI_TEST_SHUFFLE", "4x", 1);
  CHECK_THROWS_WITH(NetworkOptions(), "VMPI_TEST_SHUFFLE is '4x', not a whole number");
  unsetenv("VMPI_TEST_SHUFFLE");
  CHECK(!NetworkOptions().shuffle);
}

}  // namespace
}  // namespace vmpi

#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <thread>

#include "bootstrap/pmi_client.hpp"
#include "bootstrap/pmi_server.hpp"

namespace vmpi::bootstrap {
namespace {

struct SocketPair {
  SocketPair() { REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0); }
  ~SocketPair() {
    for (const int end : ends) close(end);
  }
  std::array<int, 2> ends{};
};

constexpr int processes = 3;

struct Launcher final : PmiServer::Listener {
  void reply(int process, const std::string& line) override {
    send_line(sockets[process].ends[0], line);
  }
  void joined(int /*process*/) override {}
  void finished(int /*process*/) override { ++finished_count; }
  void handed_in(int status, const std::string& report) override {
    verdict = std::to_string(status) + report;
  }

  /// Byte by byte, as a stream may deliver them.
  void serve_until_finished() {
    std::array<pollfd, processes> wanted{};
    for (int i = 0; i < processes; ++i) wanted[i] = {sockets[i].ends[0], POLLIN, 0};
    while (finished_count < processes && poll(wanted.data(), processes, -1) > 0) {
      for (int i = 0; i < processes; ++i) {
        char byte = 0;
        if (wanted[i].revents != 0 && read(wanted[i].fd, &byte, 1) == 1) {
          server.receive(i, {&byte, 1});
        }
      }
    }
  }

  std::array<SocketPair, processes> sockets;
  PmiServer server{processes, *this};
  int finished_count = 0;
  std::string verdict;
};

/// What a client throws at a launcher that sends `replies` and hangs up.
std::string complaint_about(const std::string& replies) {
  const SocketPair socket;
  send_line(socket.ends[0], replies);
  shutdown(socket.ends[0], SHUT_WR);
  try {
    return "got " + PmiClient(socket.ends[1], 0, 2, false).allgather("x")[1];
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

TEST_CASE("every process gets every other's bytes, of any length, round after round") {
  std::vector<std::string> gifts{"", std::string("a b=\n\0\xff", 7), std::string(1600, '.')};
  Launcher launcher;
  {
    std::vector<std::jthread> clients;
    clients.reserve(processes);
    for (int process = 0; process < processes; ++process) {
      clients.emplace_back([&, process] {
        PmiClient client(launcher.sockets[process].ends[1], process, processes, true);
        CHECK(client.allgather(gifts[process]) == gifts);
        CHECK(client.allgather("again") == std::vector<std::string>(processes, "again"));
        if (process == 1) CHECK(client.hand_in(7, " two\nlines"));
        client.finish();
      });
    }
    launcher.serve_until_finished();
  }
  CHECK(launcher.verdict == "7 two\nlines");
}

TEST_CASE("a reply that is missing, refused or malformed is an error") {
  const std::string greeted = "cmd=response_to_init rc=0\n";
  const std::string asking = greeted +
                             "cmd=maxes vallen_max=1024\ncmd=my_kvsname kvsname=k\n"
                             "cmd=put_result rc=0\ncmd=barrier_out\n";
  CHECK(complaint_about(asking + "cmd=get_result rc=0 msg=success value=6f6b.") == "got ok");
  for (const std::string& replies :
       {std::string("cmd=response_to_init rc=-1"), std::string("\x01garbage"),
        greeted + "cmd=maxes vallen_max=2", greeted + "cmd=maxes vallen_max=99999999999",
        asking + "cmd=get_result rc=-1 value=6f6b.", asking + "cmd=get_result value=6f6.",
        asking + "cmd=get_result value=6f6b", asking + "cmd=get_result"}) {
    CHECK(complaint_about(replies).starts_with("the launcher gave the unexpected PMI reply"));
  }
  CHECK(complaint_about(asking + "cmd=get_result value=6f+").ends_with("is closed"));
}

TEST_CASE("the server refuses what no client sends") {
  for (const std::string& request :
       {std::string("\n"), std::string("cmd=spawn\n"), std::string("cmd=put key=k\n"),
        std::string("cmd=verdict status=1 report=zz\n"),
        std::string(PmiReader::longest_line + 1, 'x')}) {
    Launcher launcher;
    CHECK_THROWS_AS(launcher.server.receive(0, request), std::runtime_error);
  }
}

}  // namespace
}  // namespace vmpi::bootstrap

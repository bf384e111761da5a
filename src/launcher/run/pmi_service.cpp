#include "launcher/run/pmi_service.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>
#include <utility>

#include "launcher/job/threads.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {

int PmiService::open_socket() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket");
  }
  sockets_.push_back(ends[0]);
  return ends[1];
}

void PmiService::start() {
  service_thread([this] { serve(); }).detach();
}

void PmiService::serve() {
  std::vector<pollfd> open;
  open.reserve(sockets_.size());
  for (const int socket : sockets_) open.push_back({socket, POLLIN, 0});
  while (poll(open.data(), open.size(), -1) >= 0 || errno == EINTR) {
    for (int process = 0; process < std::ssize(open); ++process) {
      if (open[process].revents == 0 || read_from(process)) continue;
      shutdown(std::exchange(open[process].fd, -1), SHUT_RDWR);
    }
  }
}

/// Returns whether the connection is still of use.
bool PmiService::read_from(int process) {
  std::array<char, 4096> block;
  const ssize_t length = recv(sockets_[process], block.data(), block.size(), 0);
  if (length <= 0) return false;
  try {
    server_.receive(process, {block.data(), static_cast<std::size_t>(length)});
    return true;
  } catch (const std::runtime_error& reason) {
    handed_in(status::failure,
              fmt::format("process {} wrote to vmpirun's socket: {}", process, reason.what()));
    return false;
  }
}

void PmiService::reply(int process, const std::string& line) {
  bootstrap::send_line(sockets_[process], line);  // a process that has gone is noticed elsewhere
}

void PmiService::joined(int process) {
  if (watch_ != nullptr) watch_->joined(process);
}

void PmiService::finished(int process) {
  if (watch_ != nullptr) watch_->finished(process);
}

void PmiService::handed_in(int status, const std::string& report) {
  if (watch_ != nullptr) {
    watch_->outcome().end_with({status, report}, Outcome::failure_grace);
  } else if (!report.empty()) {
    say(report);
  }
}

}  // namespace vmpi::launcher

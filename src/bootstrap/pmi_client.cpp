#include "bootstrap/pmi_client.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>

namespace vmpi::bootstrap {
namespace {

/// A string is stored in pieces, each of which ends with one of these.
constexpr char more_follows = '+';
constexpr char last_piece = '.';

/// Launchers limit a whole line to 1,024 bytes, whatever they say of values.
constexpr int longest_piece = 640;
constexpr int shortest_piece = 16;
constexpr int most_pieces = 1 << 16;

[[noreturn]] void reject(const PmiLine& reply) {
  std::string shown = reply.text().substr(0, 100);
  std::ranges::replace_if(
      shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  throw std::runtime_error(fmt::format("the launcher gave the unexpected PMI reply '{}'", shown));
}

[[noreturn]] void note_hangup() {
  throw std::runtime_error("the PMI connection to the launcher is closed");
}

}  // namespace

PmiClient::PmiClient(int socket, int process, int process_count, bool vmpirun)
    : socket_(socket), process_(process), process_count_(process_count), vmpirun_(vmpirun) {
  ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");

  const PmiLine limits = ask("cmd=get_maxes", "maxes");
  const int longest_value = limits.number("vallen_max").value_or(0);
  if (longest_value < shortest_piece) reject(limits);
  piece_length_ = std::min(longest_value - 2, longest_piece);  // less the mark and a null

  const PmiLine name = ask("cmd=get_my_kvsname", "my_kvsname");
  store_ = name.word("kvsname").value_or("");
  if (store_.empty()) reject(name);
}

std::vector<std::string> PmiClient::allgather(const std::string& mine) {
  ++round_;
  const std::string digits = to_hex(mine);
  std::string_view rest = digits;
  for (int piece = 0; piece == 0 || !rest.empty(); ++piece) {
    const std::string_view value = rest.substr(0, piece_length_);
    rest.remove_prefix(value.size());
    ask(fmt::format("cmd=put kvsname={} key={} value={}{}", store_, key(process_, piece), value,
                    rest.empty() ? last_piece : more_follows),
        "put_result");
  }
  barrier();
  std::vector<std::string> all;
  all.reserve(process_count_);
  for (int process = 0; process < process_count_; ++process) {
    all.push_back(process == process_ ? mine : fetch(process));
  }
  return all;
}

void PmiClient::barrier() { ask("cmd=barrier_in", "barrier_out"); }

void PmiClient::finish() { ask("cmd=finalize", "finalize_ack"); }

void PmiClient::abort(int status) {
  send_line(socket_, fmt::format("cmd=abort exitcode={}", status));
}

bool PmiClient::hand_in(int status, std::string_view report) {
  if (!vmpirun_) return false;
  ask(fmt::format("cmd=verdict status={} report={}", status, to_hex(report)), "verdict_ack");
  return true;
}

std::string PmiClient::key(int process, int piece) const {
  return fmt::format("vmpi-{}-{}-{}", round_, process, piece);
}

std::string PmiClient::fetch(int process) {
  std::string digits;
  for (int piece = 0;; ++piece) {
    const PmiLine reply =
        ask(fmt::format("cmd=get kvsname={} key={}", store_, key(process, piece)), "get_result");
    const std::string_view value = reply.word("value").value_or("");
    digits += value.substr(0, value.size() - 1);
    if (value.ends_with(more_follows) && piece < most_pieces) continue;
    const std::optional<std::string> bytes = from_hex(digits);
    if (!value.ends_with(last_piece) || !bytes) reject(reply);
    return *bytes;
  }
}

PmiLine PmiClient::ask(const std::string& request, std::string_view expected) {
  const std::lock_guard lock(asking_);
  if (!send_line(socket_, request)) note_hangup();
  PmiLine reply = read_line();
  if (reply.word("cmd") != expected || reply.word("rc").value_or("0") != "0") reject(reply);
  return reply;
}

PmiLine PmiClient::read_line() {
  while (true) {
    if (std::optional<PmiLine> line = reader_.next()) return *std::move(line);
    std::array<char, 2048> block;
    const ssize_t length = recv(socket_, block.data(), block.size(), 0);
    if (length > 0) {
      reader_.add({block.data(), static_cast<std::size_t>(length)});
    } else if (length < 0 && (errno == EAGAIN || errno == EINTR)) {
      pollfd wanted{.fd = socket_, .events = POLLIN, .revents = 0};
      poll(&wanted, 1, -1);
    } else {
      note_hangup();
    }
  }
}

}  // namespace vmpi::bootstrap

#include "bootstrap/pmi_wire.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <stdexcept>

namespace vmpi::bootstrap {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

std::optional<std::string_view> PmiLine::word(std::string_view name) const {
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (word.starts_with(name) && word.substr(name.size()).starts_with('=')) {
      return word.substr(name.size() + 1);
    }
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return {};
}

std::optional<int> PmiLine::number(std::string_view name) const {
  return to_number(word(name).value_or(""));
}

void PmiReader::add(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() > longest_line) throw std::runtime_error("a PMI line is too long");
}

std::optional<PmiLine> PmiReader::next() {
  const std::size_t end = pending_.find('\n');
  if (end == std::string::npos) return {};
  PmiLine line(pending_.substr(0, end));
  pending_.erase(0, end + 1);
  return line;
}

std::string to_hex(std::string_view bytes) {
  std::string digits;
  for (const unsigned char byte : bytes) digits += {hex_digits[byte >> 4], hex_digits[byte & 15]};
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0 || digits.find_first_not_of(hex_digits) != std::string_view::npos) {
    return {};
  }
  std::string bytes;
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(hex_digits.find(digits[i]) << 4 | hex_digits.find(digits[i + 1]));
  }
  return bytes;
}

std::optional<int> to_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return {};
  return number;
}

bool send_line(int socket, std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      pollfd wanted{.fd = socket, .events = POLLOUT, .revents = 0};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace vmpi::bootstrap

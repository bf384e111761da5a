// The PMI-1 wire protocol: lines of NAME=VALUE words, the first of which is `cmd`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace vmpi::bootstrap {

/// One request or reply, without its newline.
class PmiLine {
 public:
  explicit PmiLine(std::string text) : text_(std::move(text)) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  /// The value of the first word with that name.
  [[nodiscard]] std::optional<std::string_view> word(std::string_view name) const;
  [[nodiscard]] std::optional<int> number(std::string_view name) const;

 private:
  std::string text_;
};

/// Cuts a stream of bytes into lines.
class PmiReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  /// Throws std::runtime_error once an unfinished line is too long.
  void add(std::string_view bytes);
  std::optional<PmiLine> next();

 private:
  std::string pending_;
};

/// Values cannot hold spaces, and some launchers give meaning to other punctuation.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);

/// A whole decimal number and nothing else.
std::optional<int> to_number(std::string_view text);

/// Writes `line` and a newline to a socket. False if its other end has gone; never a SIGPIPE.
bool send_line(int socket, std::string line);

}  // namespace vmpi::bootstrap

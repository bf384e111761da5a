#include "launcher/mapping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include "launcher/numbers.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Removes the first line from `text` and returns it without its comment and outer blanks.
std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));

  line = line.substr(0, line.find('#'));
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

}  // namespace

std::vector<int> parse_mapping(std::string_view text, std::string_view name, int ranks,
                               int workers) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::vector<int> worker_of;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    const auto refusal = [&](const std::string& reason) {
      return Refusal(status::usage, fmt::format("{}, line {}: {}", name, number, reason));
    };
    if (line.find('\0') != std::string_view::npos || line.starts_with("\xff\xfe")) {
      throw refusal("this is not plain text; save it as UTF-8");
    }
    const std::optional<int> worker = parse_count(line);
    if (!worker) throw refusal(fmt::format("expected one worker number, found {}", quote(line)));
    if (*worker >= workers) {
      throw refusal(fmt::format("there is no worker {}: they are 0 to {} (see --workers)", *worker,
                                workers - 1));
    }
    if (std::ssize(worker_of) == ranks) {
      throw refusal(fmt::format("there are more entries than the job's {} ranks", ranks));
    }
    worker_of.push_back(*worker);
  }
  if (std::ssize(worker_of) < ranks) {
    throw Refusal(status::usage,
                  fmt::format("{} places {} of the job's {} ranks", name, worker_of.size(), ranks));
  }
  return worker_of;
}

std::vector<int> read_mapping(const std::string& path, int ranks, int workers) {
  constexpr std::size_t largest = std::size_t{64} << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file && text.size() <= largest;) {
    file.read(block.data(), block.size());
    text.append(block.data(), file.gcount());
  }
  if (!file.eof()) {
    const std::string cause = describe_errno(file ? EFBIG : errno);
    throw Refusal(status::usage,
                  fmt::format("--mapping takes block, cyclic or a file; {}: {}", path, cause));
  }
  return parse_mapping(text, path, ranks, workers);
}

}  // namespace vmpi::launcher

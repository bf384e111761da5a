#include "image/kernel/memory_use.hpp"

#include <fmt/core.h>

#include <sstream>

#include "image/machine/host.hpp"

namespace vmpi::image {
namespace {

// Divides the words from `first` to `last`, counted from 1.
std::string divide_words(const std::string& line, int first, int last, int ranks) {
  std::istringstream words(line);
  std::string divided;
  int index = 1;
  for (std::string word; words >> word; ++index) {
    if (index >= first && index <= last) word = std::to_string(std::stoull(word) / ranks);
    divided += word + ' ';
  }
  divided.back() = '\n';
  return divided;
}

std::string divide_stat(const std::string& text, int ranks) {
  // The second field, the name, may hold spaces. The 23rd and 24th are vsize and rss.
  const std::size_t third = text.rfind(')') + 2;
  return text.substr(0, third) + divide_words(text.substr(third), 23 - 2, 24 - 2, ranks);
}

std::string divide_status(const std::string& text, int ranks) {
  std::istringstream lines(text);
  std::string divided;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(" kB")) {
      const std::size_t tab = line.find('\t');
      line = fmt::format("{}\t{:8} kB", line.substr(0, tab), std::stoull(line.substr(tab)) / ranks);
    }
    divided += line + '\n';
  }
  return divided;
}

}  // namespace

std::optional<std::string> read_memory_use(const std::string& entry, int ranks) {
  const auto of_job = [&] { return read_host_file("/proc/self/" + entry); };
  if (entry == "stat") return divide_stat(of_job(), ranks);
  if (entry == "statm") return divide_words(of_job(), 1, 7, ranks);
  if (entry == "status") return divide_status(of_job(), ranks);
  return std::nullopt;
}

}  // namespace vmpi::image

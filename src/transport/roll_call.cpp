#include "transport/roll_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string_view>

#include "transport/wire.hpp"

namespace vmpi::transport {
namespace {

std::string join(const Fields& fields) {
  std::string text;
  for (const std::string& field : fields) text += fmt::format("{}:{}", field.size(), field);
  return text;
}

/// Empty if `text` is not what `join` makes.
Fields split(std::string_view text) {
  Fields fields;
  while (!text.empty()) {
    std::size_t size = 0;
    const auto [colon, error] = std::from_chars(text.begin(), text.end(), size);
    text = {colon, text.end()};
    if (error != std::errc() || !text.starts_with(':') || size >= text.size()) return {};
    fields.emplace_back(text.substr(1, size));
    text.remove_prefix(1 + size);
  }
  return fields;
}

}  // namespace

std::vector<Fields> roll_call(Bootstrap& bootstrap, const std::function<Fields()>& step) {
  const std::string version = fmt::format("vmpi{}", wire_version);
  Fields mine;
  std::string error;
  try {
    mine = step();
  } catch (const std::exception& exception) {
    error = exception.what();
  }
  mine.insert(mine.begin(), {version, error});

  std::vector<Fields> all;
  for (const std::string& text : bootstrap.allgather(join(mine))) {
    all.push_back(split(text));
    if (all.back().size() < 2 || all.back()[0] != version) {
      throw std::runtime_error(
          fmt::format("process {} runs a different version of vmpi", all.size() - 1));
    }
  }
  if (!error.empty() && std::ranges::all_of(all, [&](const Fields& f) { return f[1] == error; })) {
    throw std::runtime_error(error);
  }
  for (std::size_t process = 0; process < all.size(); ++process) {
    Fields& fields = all[process];
    if (!fields[1].empty())
      throw std::runtime_error(fmt::format("process {}: {}", process, fields[1]));
    fields.erase(fields.begin(), fields.begin() + 2);
  }
  return all;
}

}  // namespace vmpi::transport

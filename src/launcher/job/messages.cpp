// All of a job's processes run the same build, so numbers travel as they lie in memory.
#include "launcher/job/messages.hpp"

#include <concepts>
#include <cstring>
#include <utility>

namespace vmpi::launcher {
namespace {

template <typename T>
concept Record = requires(T record) {
  record.fields();
};

struct Writer {
  void operator()(std::integral auto number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void operator()(std::string& text) {
    (*this)(text.size());
    bytes += text;
  }
  void operator()(std::vector<Wait>& waits) {
    (*this)(waits.size());
    for (Wait& wait : waits) (*this)(wait);
  }
  void operator()(Record auto& record) {
    std::apply([&](auto&... field) { ((*this)(field), ...); }, record.fields());
  }
  template <typename... Kinds>
  void operator()(std::variant<Kinds...>& choice) {
    (*this)(static_cast<std::uint8_t>(choice.index()));
    std::visit(*this, choice);
  }

  std::string bytes;
};

/// Each call returns whether what it read is sound.
struct Reader {
  bool operator()(std::integral auto& number) {
    if (rest.size() < sizeof number) return false;
    std::memcpy(&number, rest.data(), sizeof number);
    rest.remove_prefix(sizeof number);
    return true;
  }
  bool operator()(bool& flag) {
    std::uint8_t byte = 0;
    const bool sound = (*this)(byte) && byte <= 1;
    flag = byte == 1;
    return sound;
  }
  bool operator()(std::string& text) {
    std::size_t size = 0;
    if (!(*this)(size) || size > rest.size()) return false;
    text = rest.substr(0, size);
    rest.remove_prefix(size);
    return true;
  }
  bool operator()(std::vector<Wait>& waits) {
    std::size_t count = 0;
    bool sound = (*this)(count);
    while (sound && waits.size() < count) sound = (*this)(waits.emplace_back());
    return sound;
  }
  bool operator()(Record auto& record) {
    if (!std::apply([&](auto&... field) { return ((*this)(field) && ...); }, record.fields())) {
      return false;
    }
    if constexpr (requires { record.rank; }) return record.rank >= 0 && record.rank < ranks;
    if constexpr (requires { record.signal; }) return record.signal > 0;
    return true;
  }
  template <typename... Kinds>
  bool operator()(std::variant<Kinds...>& choice) {
    std::uint8_t wanted = 0;
    int index = 0;
    return (*this)(wanted) &&
           ((index++ == wanted && (*this)(choice.template emplace<Kinds>())) || ...);
  }

  std::string_view rest;
  int ranks;
};

}  // namespace

std::string encode(Message message) {
  Writer write;
  write(message);
  return std::move(write.bytes);
}

std::optional<Message> decode(std::string_view bytes, int ranks) {
  Reader read{bytes, ranks};
  Message message;
  if (!read(message) || !read.rest.empty()) return {};
  return message;
}

}  // namespace vmpi::launcher

#include "onesided/agent.hpp"

#include <type_traits>

#include "onesided/window.hpp"

namespace vmpi::onesided {
namespace {

std::uint64_t key_of(ContextId context) { return static_cast<std::uint64_t>(context); }

}  // namespace

Agent::Agent(Router& router, Endpoint& endpoint)
    : router_(router), rank_(endpoint.rank()), globals_(router, endpoint) {
  router.enrol(rank_.id(), *this);
}

void Agent::add(Window& window) { windows_[key_of(window.communicator().context())] = &window; }

void Agent::remove(Window& window) {
  windows_.erase(*windows_.find(key_of(window.communicator().context())));
}

Window* Agent::find_open_window() const {
  Window* open = nullptr;
  windows_.for_each([&](std::uint64_t /*context*/, Window* window) {
    if (!window->epochs().describe_open().empty()) open = window;
  });
  return open;
}

bool Agent::read(Worker& here, Place from, Bytes bytes) {
  const auto accept = [&]<typename T>(const T& record) {
    if constexpr (std::is_same_v<T, Global> || std::is_same_v<T, GlobalReplyRecord>) {
      return globals_.accept(here, record);
    } else {
      const std::uint64_t context = key_of(record.route.context);
      if (context >> 63 != 0) return false;
      if (const auto* entry = windows_.find(context))
        return entry->value->accept(here, from, record);
      // Nobody waits for an unlock to arrive, so it may come after the window has been freed.
      return std::is_same_v<T, NoteRecord>;
    }
  };
  const std::optional<Record> record = decode(bytes);
  return record && std::visit(accept, *record);
}

}  // namespace vmpi::onesided

#include "api/describe.hpp"

#include <span>

#include "api/requests.hpp"
#include "api/windows.hpp"
#include "matching/exchange.hpp"

namespace vmpi::api {
namespace {

std::string on(const Communicator& communicator) {
  if (!communicator.name.empty()) return " on " + communicator.name;
  return fmt::format(" on a communicator of {} ranks", communicator.size());
}

std::string transfer(const char* direction, const Communicator& communicator, int peer, int tag) {
  std::string text = peer == MPI_ANY_SOURCE ? fmt::format("{} any rank", direction)
                                            : fmt::format("{} rank {}", direction, peer);
  if (peer >= 0 && communicator.world_rank(peer) != peer) {
    text += fmt::format(" (world rank {})", communicator.world_rank(peer));
  }
  return text + (tag == MPI_ANY_TAG ? " with any tag" : fmt::format(" with tag {}", tag));
}

/// `whole_call` says that the name of the call already tells what kind of request it is.
std::string describe(const Request& request, bool whole_call) {
  const Communicator& communicator = communicator_of(request);
  std::string text;
  const bool internal = request.kind != Request::Kind::operation && request.tag < MPI_ANY_TAG;
  if (internal) return on(communicator);
  if (request.kind == Request::Kind::send) {
    text = transfer(whole_call ? " to" : " a send to", communicator, request.peer, request.tag);
  } else if (request.kind == Request::Kind::receive) {
    text =
        transfer(whole_call ? " from" : " a receive from", communicator, request.peer, request.tag);
  } else if (const auto* exchange = dynamic_cast<const Exchange*>(request.operation)) {
    text = transfer(whole_call ? " to" : " an exchange to", communicator, exchange->send().peer,
                    exchange->send().tag) +
           transfer(" and from", communicator, exchange->receive().peer, exchange->receive().tag);
  } else if (const auto* access = dynamic_cast<const onesided::AccessRequest*>(request.operation)) {
    text = fmt::format(" an access to rank {}", access->target());
  } else if (!whole_call) {
    text = " a collective";
  }
  return text + on(communicator);
}

struct Describer {
  [[nodiscard]] Request* find(MPI_Request handle) const {
    return self.endpoint.requests().find(RequestCode::index_of(handle));
  }

  std::string operator()(const Completion& wait) const {
    return describe(*find(wait.request), true);
  }
  std::string operator()(const Split& wait) const { return describe(*find(wait.request), true); }
  std::string operator()(const Distribute& wait) const {
    return describe(*find(wait.request), true);
  }

  std::string operator()(const Broadcasting& wait) const {
    return " for ranks to call MPI_Init" + describe(*find(wait.request), true);
  }

  std::string operator()(const WindowFreeing& wait) const {
    const auto* entry = self.windows.find(*wait.win);
    return entry != nullptr ? on((*entry)->window.communicator()) : "";
  }
  std::string operator()(const Synchronization& wait) const {
    const auto* entry = self.windows.find(wait.win);
    return entry != nullptr ? api::describe(**entry, wait) : "";
  }

  [[nodiscard]] const Communicator* find(MPI_Comm handle) const {
    vmpi_call raw{&self, {}};
    return Call(raw, Function::probe).find_communicator_or_window(handle);
  }

  std::string operator()(const Huddled& wait) const { return on(*find(wait.comm)); }

  std::string operator()(const Notified& wait) const {
    const std::string id = wait.name.anonymous() || wait.name.mismatched()
                               ? ""
                               : fmt::format(" with id {}", wait.name.lowest);
    return id + on(*find(wait.comm));
  }

  std::string operator()(const Probe& wait) const {
    const Communicator* communicator = find(wait.comm);
    if (communicator == nullptr) return "";
    return transfer(" from", *communicator, wait.source, wait.tag) + on(*communicator);
  }

  template <typename Several>
  requires requires(Several wait) { wait.requests; }
  std::string operator()(const Several& wait) const {
    constexpr int most_named = 3;
    std::string text;
    int pending = 0;
    for (MPI_Request handle : std::span(wait.requests, wait.count)) {
      const Request* request = find(handle);
      if (request == nullptr || !request->pending() || ++pending > most_named) continue;
      text += (pending == 1 ? " for" : ",") + describe(*request, false);
    }
    return pending > most_named ? fmt::format("{} and {} more", text, pending - most_named) : text;
  }

  std::string operator()(const auto& /*wait*/) const { return ""; }

  RankState& self;
};

}  // namespace

std::string describe(RankState& self, const Wait& wait) {
  return function_name(wait.function) + std::visit(Describer{self}, wait.what);
}

}  // namespace vmpi::api

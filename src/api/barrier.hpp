#pragma once

#include <optional>

#include "api/requests.hpp"
#include "api/transfers.hpp"

namespace vmpi::api {

/// The rest of a blocking call that ends in a barrier, if that can be done without a Collective.
[[gnu::always_inline]] inline std::optional<int> try_quick_barrier(Call& call,
                                                                   Communicator& members) {
  if (is_local_pair(members)) {
    const int tag = members.next_collective_tag();
    const Transfer nothing{1 - members.rank(), tag, {}};
    if (!call.endpoint().try_send(call.here(), members, nothing.peer, tag, {})) [[unlikely]] {
      Request& send = make_request(call, Request::Kind::send, members, nothing);
      send.abandoned = true;
      call.endpoint().start_send(call.here(), send);
    }
    Request& receive = make_request(call, Request::Kind::receive, members, nothing);
    call.endpoint().start_receive(call.here(), receive);
    call.here().run_tasks();
    return block_on(call, receive);
  }
  if (!call.self().huddle.try_barrier(call.here(), members)) return std::nullopt;
  return wait_for(call, Huddled{members.handle});
}

}  // namespace vmpi::api

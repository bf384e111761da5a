#include "api/requests.hpp"

namespace vmpi::api {

int private_broadcast(Call& call, const void* global, MPI_Aint bytes, MPI_Comm comm) {
  Communicator& communicator = call.communicator(comm);
  if (bytes < 0) fail(MPI_ERR_COUNT, "the length {} is negative", bytes);
  Request& request = call.self().agent.globals().broadcast(
      communicator, {static_cast<const std::byte*>(global), static_cast<std::size_t>(bytes)});
  start_request(call, request);
  return wait_for(call, Broadcasting{handle_of(request)});
}

bool try_finish(Call& call, const Broadcasting& wait, Fiber* waiter) {
  Request& request = request_of(call, wait.request);
  if (!await(request, waiter)) return false;
  const auto& broadcast = static_cast<const onesided::PrivateBroadcast&>(*request.operation);
  const std::optional refused_by = broadcast.refused_by();
  const std::string module = broadcast.path().empty() ? "this program" : broadcast.path();
  if (refused_by) call.self().blamed = Ref(&communicator_of(request));
  conclude(call, request, MPI_STATUS_IGNORE);
  if (!refused_by) return true;
  fail(MPI_ERR_OTHER, "rank {} has not loaded {}",
       call.self().blamed->group()->rank_of(*refused_by), module.c_str());
}

}  // namespace vmpi::api

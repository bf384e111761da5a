// Puts, gets and accumulates. Each call's arguments become an Access, in one function that is
// inlined into the handlers so that their constants prune it (smp/fetch_add).
#include <algorithm>
#include <array>

#include "api/windows.hpp"

namespace vmpi::api {
namespace {

using onesided::Access;
using onesided::Update;
using Kind = Access::Kind;

/// A buffer as the program gives it. The default is none.
struct Local {
  const void* address = nullptr;
  MPI_Count count = 0;
  MPI_Datatype type = MPI_BYTE;
};

struct AtTarget {
  int rank;
  MPI_Aint displacement;
  MPI_Count count;
  MPI_Datatype type;
};

struct Description {
  Kind kind;
  AtTarget target;
  Local source{};
  Local result{};
  bool fetches = false;
  MPI_Op op = MPI_NO_OP;  ///< as in Update::of
};

MPI_Op checked_op(MPI_Op op, bool fetches) {
  if (op == MPI_OP_NULL) fail(MPI_ERR_OP, "the operator is MPI_OP_NULL");
  if (op == MPI_NO_OP && !fetches) fail(MPI_ERR_OP, "MPI_NO_OP is only for the calls that fetch");
  return op;
}

[[noreturn, gnu::cold]] void refuse_update(MPI_Op op, const Datatype* element) {
  if (op != MPI_OP_NULL && operator_name(op) == nullptr) {
    fail(MPI_ERR_OP, "the operator {} is not predefined", static_cast<const void*>(op));
  }
  if (element == nullptr) {
    fail(MPI_ERR_TYPE, "the datatypes are not all made of one and the same predefined datatype");
  }
  if (op == MPI_OP_NULL) fail(MPI_ERR_TYPE, "{} cannot be compared and swapped", element->name());
  fail(MPI_ERR_OP, "{} cannot accumulate {}", operator_name(op), element->name());
}

/// The predefined datatype that all the buffers are made of, or null.
[[gnu::always_inline]] inline const Datatype* common_element(const Call& call,
                                                             const Description& what) {
  const Datatype* element = call.committed_type(what.target.type).element();
  const auto agrees = [&](const Local& side) {
    if (side.type == what.target.type || side.count == 0) return true;
    const Datatype* other = call.committed_type(side.type).element();
    return other != nullptr && other->representation() == element->representation() &&
           other->size() == element->size();
  };
  return element != nullptr && agrees(what.source) && agrees(what.result) ? element : nullptr;
}

[[gnu::always_inline]] inline Update update_of(const Call& call, const Description& what) {
  const Datatype* element = common_element(call, what);
  if (element == nullptr && (what.op == MPI_REPLACE || what.op == MPI_NO_OP)) [[unlikely]]
    element = &Datatype::bytes();
  const std::optional update = element != nullptr ? Update::of(what.op, *element) : std::nullopt;
  if (!update) [[unlikely]]
    refuse_update(what.op, element);
  return *update;
}

/// How much data moves. As with a message, the side that takes it may have room for more.
[[gnu::always_inline]] inline std::int64_t bytes_moved(const Description& what,
                                                       const Access& access,
                                                       std::int64_t at_target) {
  const std::int64_t bytes = what.fetches ? at_target : access.source.bytes;
  const std::int64_t room = what.fetches ? access.result.bytes : at_target;
  if (bytes > room) [[unlikely]] {
    fail(MPI_ERR_TRUNCATE, "{} bytes do not fit the {} buffer of {}", bytes,
         what.fetches ? "origin's" : "target", room);
  }
  if (what.fetches && what.op != MPI_NO_OP && what.op != MPI_OP_NULL &&
      access.source.bytes != bytes) [[unlikely]] {
    fail(MPI_ERR_COUNT, "the origin buffer has {} bytes and the target buffer {}",
         access.source.bytes, bytes);
  }
  return bytes;
}

[[gnu::always_inline]] inline onesided::Span span_of(const AtTarget& target, const Datatype& type,
                                                     std::int64_t unit) {
  const __int128_t first = __int128_t{target.displacement} * unit + type.true_lower_bound();
  const __int128_t to_last = __int128_t{target.count - 1} * type.extent();
  const __int128_t begin = first + std::min<__int128_t>(to_last, 0);
  const __int128_t end = first + std::max<__int128_t>(to_last, 0) + type.true_extent();
  if (begin < -max_message_bytes || end > max_message_bytes) [[unlikely]] {
    fail(MPI_ERR_RMA_RANGE, "{} elements at displacement {} are outside any window", target.count,
         target.displacement);
  }
  return {static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)};
}

/// The end of a call that has done all that it had to.
int finish(const Call& call, onesided::Window& window, MPI_Request* handle) {
  if (handle == nullptr) return MPI_SUCCESS;
  Request& request = call.endpoint().requests().take(Request::Kind::send, window.communicator());
  request.state = Request::State::complete;
  request.status = {};
  *handle = handle_of(request);
  return window.due_to_yield() ? wait_for(call, Yield{}) : MPI_SUCCESS;
}

[[gnu::noinline]] int send(const Call& call, MPI_Win win, onesided::Window& window,
                           const Access& access, MPI_Request* handle) {
  onesided::AccessRequest* operation = nullptr;
  if (handle != nullptr) {
    operation = new onesided::AccessRequest(access.target);
    Request& request = call.endpoint().requests().take(*operation, window.communicator());
    request.state = Request::State::pending;
    *handle = handle_of(request);
  }
  window.origin().start(call.here(), access, operation);
  if (!window.origin().crowded()) return MPI_SUCCESS;
  return wait_for(call, Synchronization{Synchronization::Step::room, access.target, win});
}

[[gnu::always_inline]] inline int issue(const Call& call, MPI_Win win, const Description& what,
                                        MPI_Request* request = nullptr) {
  onesided::Window& window = window_entry(call, win).window;
  const AtTarget& target = what.target;
  if (target.rank == MPI_PROC_NULL) return finish(call, window, request);
  check_target(window, target.rank);
  if (target.count < 0) fail(MPI_ERR_COUNT, "the target count {} is negative", target.count);
  if (target.displacement < 0 && !window.regions().dynamic()) {
    fail(MPI_ERR_DISP, "the target displacement {} is negative", target.displacement);
  }
  const Datatype& type = call.committed_type(target.type);
  Access access;  // braces would clear it with a slow string instruction
  access.kind = what.kind;
  access.target = target.rank;
  access.place = Buffer::of(nullptr, target.count, type);
  if (what.kind != Kind::get && (what.kind == Kind::put || what.op != MPI_NO_OP)) {
    access.source = call.buffer(what.source.address, what.source.count, what.source.type);
  }
  if (what.fetches) {
    access.result = call.buffer(what.result.address, what.result.count, what.result.type);
  }
  access.place.bytes = bytes_moved(what, access, access.place.bytes);
  if (access.place.bytes == 0) [[unlikely]] {
    window.epochs().admit(target.rank);
    return finish(call, window, request);
  }
  if (what.kind == Kind::update) access.update = update_of(call, what);

  const onesided::Region& region = window.regions()[target.rank];
  access.span = span_of(target, type, region.shape.unit);
  access.place.base =
      pointer_to(address_of(access.place.base) + target.displacement * region.shape.unit);
  window.check_range(region, access);
  window.epochs().admit(target.rank);
  if (!region.in_this_process()) return send(call, win, window, access, request);
  window.perform(call.here(), region, access);
  return finish(call, window, request);
}

/// For the calls that are too rare, or do too much, to deserve a copy of their own.
int issue_rarely(const Call& call, MPI_Win win, const Description& what,
                 MPI_Request* request = nullptr) {
  return issue(call, win, what, request);
}

/// With MPI_NO_OP the origin's arguments may be anything.
Local operand(const Local& given, MPI_Op op) { return op == MPI_NO_OP ? Local{} : given; }

}  // namespace

// clang-format off
#define ORIGIN(Pointer) Pointer origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype
#define RESULT void* result_addr, MPI_Count result_count, MPI_Datatype result_datatype
#define TARGET \
  int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype
#define AT_ORIGIN Local{origin_addr, origin_count, origin_datatype}
#define AT_TARGET AtTarget{target_rank, target_disp, target_count, target_datatype}
#define VMPI_EXPAND(...) __VA_ARGS__

/// Defines a call, which `how` issues, and its form with a request.
#define VMPI_ACCESS(name, how, parameters, ...)                                          \
  int name(Call& call, VMPI_EXPAND parameters, MPI_Win win) {                            \
    return how(call, win, {__VA_ARGS__});                                                \
  }                                                                                      \
  int r##name(Call& call, VMPI_EXPAND parameters, MPI_Win win, MPI_Request* request) {   \
    return issue_rarely(call, win, {__VA_ARGS__}, &required(request, "request"));        \
  }

VMPI_ACCESS(put, issue, (ORIGIN(const void*), TARGET),
            .kind = Kind::put, .target = AT_TARGET, .source = AT_ORIGIN)

VMPI_ACCESS(get, issue, (ORIGIN(void*), TARGET),
            .kind = Kind::get, .target = AT_TARGET, .result = AT_ORIGIN, .fetches = true)

VMPI_ACCESS(accumulate, issue_rarely, (ORIGIN(const void*), TARGET, MPI_Op op),
            .kind = Kind::update, .target = AT_TARGET, .source = AT_ORIGIN,
            .op = checked_op(op, false))

VMPI_ACCESS(get_accumulate, issue_rarely, (ORIGIN(const void*), RESULT, TARGET, MPI_Op op),
            .kind = Kind::update, .target = AT_TARGET, .source = operand(AT_ORIGIN, op),
            .result = {result_addr, result_count, result_datatype}, .fetches = true,
            .op = checked_op(op, true))
// clang-format on

int fetch_and_op(Call& call, const void* origin_addr, void* result_addr, MPI_Datatype datatype,
                 int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
  return issue(call, win,
               {.kind = Kind::update,
                .target = {target_rank, target_disp, 1, datatype},
                .source = {origin_addr, 1, datatype},
                .result = {result_addr, 1, datatype},
                .fetches = true,
                .op = checked_op(op, true)});
}

int compare_and_swap(Call& call, const void* origin_addr, const void* compare_addr,
                     void* result_addr, MPI_Datatype datatype, int target_rank,
                     MPI_Aint target_disp, MPI_Win win) {
  std::array<std::byte, 32> values;
  if (target_rank != MPI_PROC_NULL) {
    const Datatype& type = call.committed_type(datatype);
    if (type.element() == nullptr || !type.dense() || type.size() != type.element()->size()) {
      fail(MPI_ERR_TYPE, "the datatype is not a single integer, logical value or byte");
    }
    if (2 * type.size() > std::ssize(values)) refuse_update(MPI_OP_NULL, type.element());
    std::byte* next = values.data();
    for (const void* value : {origin_addr, compare_addr}) {
      next = std::copy_n(call.buffer(value, 1, datatype).base, type.size(), next);
    }
    datatype = type.element()->handle();
  }
  return issue(call, win,
               {.kind = Kind::update,
                .target = {target_rank, target_disp, 1, datatype},
                .source = {values.data(), 2, datatype},
                .result = {result_addr, 1, datatype},
                .fetches = true,
                .op = MPI_OP_NULL});
}

}  // namespace vmpi::api

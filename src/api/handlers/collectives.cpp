// Each collective's arguments are checked once, by a function that serves all three forms.
#include "api/barrier.hpp"
#include "api/requests.hpp"
#include "api/transfers.hpp"
#include "collectives/collective.hpp"
#include "communicators/topology.hpp"

namespace vmpi::api {
namespace {

using Kind = Arguments::Kind;

/// Turns the ways in which calls lay out their buffers into Blocks.
class Layouts {
 public:
  Layouts(const Call& call, const Communicator& communicator)
      : call_(call), communicator_(communicator), blocks_(communicator.size()) {}

  /// For buffers that have a block for each neighbour, and not for each member.
  [[nodiscard]] Layouts sources() const { return with_blocks_for(topology().sources()); }
  [[nodiscard]] Layouts destinations() const { return with_blocks_for(topology().destinations()); }

  [[nodiscard]] int rank() const { return communicator_.rank(); }

  [[nodiscard]] int root(int root) const {
    if (!is_member(communicator_, root)) {
      fail(MPI_ERR_ROOT, "the root {} is not a rank of this communicator, whose size is {}", root,
           communicator_.size());
    }
    return root;
  }

  [[nodiscard]] Blocks single(const void* address, MPI_Count count, MPI_Datatype type) const {
    return Blocks(first_block(address, count, type));
  }

  /// The same, or this rank's own block of `all` for MPI_IN_PLACE.
  [[nodiscard]] Blocks single_or_own(const void* address, MPI_Count count, MPI_Datatype type,
                                     const Blocks& all) const {
    return address == MPI_IN_PLACE ? Blocks(all[rank()]) : single(address, count, type);
  }

  [[nodiscard]] Blocks each(const void* address, MPI_Count count, MPI_Datatype type) const {
    const Buffer first = first_block(address, count, type);
    return Blocks(first, count == 0 ? 0 : count * call_.committed_type(type).extent());
  }

  [[nodiscard]] Blocks each(const void* address, Counts counts, Counts displacements,
                            MPI_Datatype type) const {
    return listed(address, counts, displacements, call_.committed_type(type).extent(),
                  [&](int /*member*/) { return type; });
  }

  [[nodiscard]] Blocks each(const void* address, Counts counts, Counts displacements,
                            const MPI_Datatype* types) const {
    if (blocks_ > 0) required(types, "the array of datatypes");
    // Programs often leave the datatypes of empty blocks unset.
    return listed(address, counts, displacements, 1,
                  [&](int member) { return counts[member] == 0 ? MPI_BYTE : types[member]; });
  }

  /// `output_count` is how much of the result this rank gets.
  [[nodiscard]] Arguments reduction(Kind kind, const void* sendbuf, void* recvbuf, MPI_Count count,
                                    MPI_Count output_count, MPI_Datatype type, MPI_Op op) const {
    const bool in_place = sendbuf == MPI_IN_PLACE;
    const void* input = in_place ? recvbuf : sendbuf;
    (void)call_.buffer(input, count, type);
    (void)call_.buffer(recvbuf, output_count, type);
    return {.kind = kind,
            .in_place = input == recvbuf,
            .input = input,
            .output = recvbuf,
            .count = count,
            .reducer = call_.reducer(op, type)};
  }

  [[nodiscard]] int size() const { return communicator_.size(); }

 private:
  [[nodiscard]] const Topology& topology() const {
    if (!communicator_.topology) fail(MPI_ERR_TOPOLOGY, "the communicator has no topology");
    return *communicator_.topology;
  }

  [[nodiscard]] Layouts with_blocks_for(std::span<const int> neighbors) const {
    Layouts layouts = *this;
    layouts.blocks_ = static_cast<int>(neighbors.size());
    return layouts;
  }

  /// A rank without neighbours needs no buffer.
  [[nodiscard]] Buffer first_block(const void* address, MPI_Count count, MPI_Datatype type) const {
    return call_.buffer(address, blocks_ == 0 && count > 0 ? 0 : count, type);
  }

  template <typename TypeOf>
  Blocks listed(const void* address, Counts counts, Counts displacements, std::int64_t unit,
                TypeOf type_of) const {
    if (blocks_ > 0 && (!counts || !displacements))
      fail(MPI_ERR_ARG, "an array of counts or displacements is a null pointer");
    Blocks blocks;
    for (int member = 0; member < blocks_; ++member) {
      blocks.add(call_.buffer(pointer_to(address_of(address) + displacements[member] * unit),
                              counts[member], type_of(member)));
    }
    return blocks;
  }

  const Call& call_;
  const Communicator& communicator_;
  int blocks_;
};

// In these, `many...` stands for the arguments that lay out a block for each member.

template <typename... Many>
Arguments gather_from(const Layouts& layouts, const void* sendbuf, MPI_Count count,
                      MPI_Datatype type, int root, Many... many) {
  Arguments call{.kind = Kind::gather, .root = layouts.root(root)};
  if (layouts.rank() == root) call.receive = layouts.each(many...);
  call.send = layouts.rank() == root ? layouts.single_or_own(sendbuf, count, type, call.receive)
                                     : layouts.single(sendbuf, count, type);
  return call;
}

/// A scatter is a gather with its sides exchanged.
template <typename... Rest>
Arguments scatter_to(const Layouts& layouts, Rest... rest) {
  Arguments call = gather_from(layouts, rest...);
  call.kind = Kind::scatter;
  std::swap(call.send, call.receive);
  return call;
}

template <typename... Many>
Arguments allgather_from(const Layouts& layouts, const void* sendbuf, MPI_Count count,
                         MPI_Datatype type, Many... many) {
  Arguments call{.kind = Kind::allgather, .receive = layouts.each(many...)};
  call.send = layouts.single_or_own(sendbuf, count, type, call.receive);
  return call;
}

template <typename... Many>
Arguments alltoall_into(const Layouts& layouts, Blocks receive, const void* sendbuf, Many... many) {
  Arguments call{
      .kind = Kind::alltoall, .in_place = sendbuf == MPI_IN_PLACE, .receive = std::move(receive)};
  if (!call.in_place) call.send = layouts.each(sendbuf, many...);
  return call;
}

Arguments among_neighbors(Blocks send, Blocks receive) {
  return {.kind = Kind::neighbors, .send = std::move(send), .receive = std::move(receive)};
}

Arguments reduce_to(const Layouts& layouts, const void* sendbuf, void* recvbuf, MPI_Count count,
                    MPI_Datatype type, MPI_Op op, int root) {
  const bool is_root = layouts.rank() == layouts.root(root);
  if (!is_root && sendbuf == MPI_IN_PLACE)
    fail(MPI_ERR_BUFFER, "only the root may give MPI_IN_PLACE");
  Arguments call =
      layouts.reduction(Kind::reduce, sendbuf, recvbuf, count, is_root ? count : 0, type, op);
  call.root = root;
  return call;
}

Arguments reduce_scatter_by(const Layouts& layouts, const void* sendbuf, void* recvbuf,
                            Counts counts, MPI_Datatype type, MPI_Op op) {
  if (!counts) fail(MPI_ERR_ARG, "recvcounts is a null pointer");
  std::vector<std::int64_t> ends(layouts.size());
  std::int64_t total = 0;
  for (int member = 0; member < layouts.size(); ++member) {
    if (counts[member] < 0) fail(MPI_ERR_COUNT, "the count {} is negative", counts[member]);
    ends[member] = total += counts[member];
  }
  Arguments call = layouts.reduction(Kind::reduce_scatter, sendbuf, recvbuf, total,
                                     counts[layouts.rank()], type, op);
  call.segment_ends = std::move(ends);
  return call;
}

enum class Form { blocking, nonblocking, persistent };

int begin(Call& call, Communicator& communicator, Arguments&& arguments, Form form,
          MPI_Request* handle) {
  if (form != Form::blocking) required(handle, "request");
  Request& request = Collective::make(call.here(), communicator, call.self().callbacks,
                                      std::move(arguments), form == Form::persistent);
  if (form != Form::persistent) start_request(call, request);
  if (form == Form::blocking) return block_on(call, request);
  *handle = handle_of(request);
  return MPI_SUCCESS;
}

}  // namespace

#define VMPI_EXPAND(...) __VA_ARGS__

#define VMPI_FORM(name, parameters, trailing, form, request, ...)                   \
  int name(Call& call, VMPI_EXPAND parameters MPI_Comm comm VMPI_EXPAND trailing) { \
    Communicator& communicator = call.communicator(comm);                           \
    [[maybe_unused]] const Layouts layouts(call, communicator);                     \
    return begin(call, communicator, __VA_ARGS__, form, request);                   \
  }

/// Defines the three forms of a collective, from its parameters before the communicator and an
/// expression for its Arguments.
#define VMPI_COLLECTIVE(name, parameters, ...) \
  VMPI_COLLECTIVE_AS(name, name, parameters, __VA_ARGS__)

#define VMPI_COLLECTIVE_AS(blocking_name, name, parameters, ...)                            \
  VMPI_FORM(blocking_name, parameters, (), Form::blocking, nullptr, __VA_ARGS__)            \
  VMPI_FORM(i##name, parameters, (, MPI_Request * request), Form::nonblocking, request,     \
            __VA_ARGS__)                                                                    \
  VMPI_FORM(name##_init, parameters, (, MPI_Info, MPI_Request * request), Form::persistent, \
            request, __VA_ARGS__)

// clang-format off
#define SEND const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype
#define RECEIVE void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype
#define SEND_V(Type, name) const void* sendbuf, Counts sendcounts, Counts name, Type sendtype
#define RECEIVE_V(Type, name) void* recvbuf, Counts recvcounts, Counts name, Type recvtype
#define REDUCTION(Count, name) \
  const void* sendbuf, void* recvbuf, Count name, MPI_Datatype datatype, MPI_Op op

VMPI_COLLECTIVE_AS(barrier_by_request, barrier, (), Arguments{})

VMPI_COLLECTIVE(bcast, (void* buffer, MPI_Count count, MPI_Datatype datatype, int root,),
    Arguments{.kind = Kind::bcast, .root = layouts.root(root),
              .receive = layouts.single(buffer, count, datatype)})

VMPI_COLLECTIVE(gather, (SEND, RECEIVE, int root,),
    gather_from(layouts, sendbuf, sendcount, sendtype, root, recvbuf, recvcount, recvtype))

VMPI_COLLECTIVE(gatherv, (SEND, RECEIVE_V(MPI_Datatype, displs), int root,),
    gather_from(layouts, sendbuf, sendcount, sendtype, root, recvbuf, recvcounts, displs, recvtype))

VMPI_COLLECTIVE(scatter, (SEND, RECEIVE, int root,),
    scatter_to(layouts, recvbuf, recvcount, recvtype, root, sendbuf, sendcount, sendtype))

VMPI_COLLECTIVE(scatterv, (SEND_V(MPI_Datatype, displs), RECEIVE, int root,),
    scatter_to(layouts, recvbuf, recvcount, recvtype, root, sendbuf, sendcounts, displs, sendtype))

VMPI_COLLECTIVE(allgather, (SEND, RECEIVE,),
    allgather_from(layouts, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype))

VMPI_COLLECTIVE(allgatherv, (SEND, RECEIVE_V(MPI_Datatype, displs),),
    allgather_from(layouts, sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype))

VMPI_COLLECTIVE(alltoall, (SEND, RECEIVE,),
    alltoall_into(layouts, layouts.each(recvbuf, recvcount, recvtype),
                  sendbuf, sendcount, sendtype))

VMPI_COLLECTIVE(alltoallv, (SEND_V(MPI_Datatype, sdispls), RECEIVE_V(MPI_Datatype, rdispls),),
    alltoall_into(layouts, layouts.each(recvbuf, recvcounts, rdispls, recvtype),
                  sendbuf, sendcounts, sdispls, sendtype))

VMPI_COLLECTIVE(alltoallw,
    (SEND_V(const MPI_Datatype*, sdispls), RECEIVE_V(const MPI_Datatype*, rdispls),),
    alltoall_into(layouts, layouts.each(recvbuf, recvcounts, rdispls, recvtype),
                  sendbuf, sendcounts, sdispls, sendtype))

VMPI_COLLECTIVE(neighbor_allgather, (SEND, RECEIVE,),
    among_neighbors(layouts.destinations().single(sendbuf, sendcount, sendtype),
                    layouts.sources().each(recvbuf, recvcount, recvtype)))

VMPI_COLLECTIVE(neighbor_allgatherv, (SEND, RECEIVE_V(MPI_Datatype, displs),),
    among_neighbors(layouts.destinations().single(sendbuf, sendcount, sendtype),
                    layouts.sources().each(recvbuf, recvcounts, displs, recvtype)))

VMPI_COLLECTIVE(neighbor_alltoall, (SEND, RECEIVE,),
    among_neighbors(layouts.destinations().each(sendbuf, sendcount, sendtype),
                    layouts.sources().each(recvbuf, recvcount, recvtype)))

VMPI_COLLECTIVE(neighbor_alltoallv,
    (SEND_V(MPI_Datatype, sdispls), RECEIVE_V(MPI_Datatype, rdispls),),
    among_neighbors(layouts.destinations().each(sendbuf, sendcounts, sdispls, sendtype),
                    layouts.sources().each(recvbuf, recvcounts, rdispls, recvtype)))

VMPI_COLLECTIVE(neighbor_alltoallw,
    (const void* sendbuf, Counts sendcounts, const MPI_Aint* sdispls, const MPI_Datatype* sendtype,
     void* recvbuf, Counts recvcounts, const MPI_Aint* rdispls, const MPI_Datatype* recvtype,),
    among_neighbors(layouts.destinations().each(sendbuf, sendcounts, sdispls, sendtype),
                    layouts.sources().each(recvbuf, recvcounts, rdispls, recvtype)))

VMPI_COLLECTIVE(reduce, (REDUCTION(MPI_Count, count), int root,),
    reduce_to(layouts, sendbuf, recvbuf, count, datatype, op, root))

VMPI_COLLECTIVE_AS(allreduce_by_request, allreduce, (REDUCTION(MPI_Count, count),),
    layouts.reduction(Kind::allreduce, sendbuf, recvbuf, count, count, datatype, op))

VMPI_COLLECTIVE(reduce_scatter_block, (REDUCTION(MPI_Count, recvcount),),
    layouts.reduction(Kind::reduce_scatter, sendbuf, recvbuf, recvcount * layouts.size(), recvcount,
                      datatype, op))

VMPI_COLLECTIVE(reduce_scatter, (REDUCTION(Counts, recvcounts),),
    reduce_scatter_by(layouts, sendbuf, recvbuf, recvcounts, datatype, op))

VMPI_COLLECTIVE(scan, (REDUCTION(MPI_Count, count),),
    layouts.reduction(Kind::scan, sendbuf, recvbuf, count, count, datatype, op))

VMPI_COLLECTIVE(exscan, (REDUCTION(MPI_Count, count),),
    layouts.reduction(Kind::exscan, sendbuf, recvbuf, count, layouts.rank() == 0 ? 0 : count,
                      datatype, op))
// clang-format on

int barrier(Call& call, MPI_Comm comm) {
  const std::optional<int> result = try_quick_barrier(call, call.communicator(comm));
  return result ? *result : barrier_by_request(call, comm);
}

int allreduce(Call& call, const void* sendbuf, void* recvbuf, MPI_Count count,
              MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  // Anything unusual, mistakes included, takes the general way.
  const Datatype* type = Datatype::predefined(datatype);
  const Kernel kernel = type != nullptr ? find_kernel(op, *type) : nullptr;
  const void* input = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
  if (kernel != nullptr && input != nullptr && address_of(recvbuf) > address_of(MPI_IN_PLACE) &&
      call.self().huddle.try_allreduce(call.here(), call.communicator(comm), input, recvbuf, count,
                                       *type, kernel)) {
    return wait_for(call, Huddled{comm});
  }
  return allreduce_by_request(call, sendbuf, recvbuf, count, datatype, op, comm);
}

}  // namespace vmpi::api

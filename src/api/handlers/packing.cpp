// MPI_Pack and its kin. Packed data is the elements' bytes with nothing added.
#include "api/types.hpp"

namespace vmpi::api {
namespace {

/// Takes the next `bytes` bytes of a buffer of `size`, and moves `position` past them.
std::byte* advance(const void* buffer, MPI_Count size, CountOut position, MPI_Count bytes) {
  const MPI_Count start = required(position, "position").load();
  if (size < 0) fail(MPI_ERR_ARG, "the packed buffer's size {} is negative", size);
  if (start < 0 || start > size) {
    fail(MPI_ERR_ARG, "position {} is outside the packed buffer of {} bytes", start, size);
  }
  if (bytes > size - start) {
    fail(MPI_ERR_TRUNCATE, "{} bytes from position {} run past the packed buffer of {} bytes",
         bytes, start, size);
  }
  if (bytes > 0 && buffer == nullptr) fail(MPI_ERR_BUFFER, "the packed buffer is a null pointer");
  position.store(start + bytes);
  return pointer_to(address_of(buffer) + start);
}

}  // namespace

int pack(Call& call, const void* inbuf, MPI_Count incount, MPI_Datatype datatype, void* outbuf,
         MPI_Count outsize, CountOut position, MPI_Comm comm) {
  static_cast<void>(call.communicator(comm));
  const Buffer data = call.buffer(inbuf, incount, datatype);
  vmpi::pack(data, 0, data.bytes, advance(outbuf, outsize, position, data.bytes));
  return MPI_SUCCESS;
}

int unpack(Call& call, const void* inbuf, MPI_Count insize, CountOut position, void* outbuf,
           MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm) {
  static_cast<void>(call.communicator(comm));
  const Buffer data = call.buffer(outbuf, outcount, datatype);
  vmpi::unpack(advance(inbuf, insize, position, data.bytes), data, 0, data.bytes);
  return MPI_SUCCESS;
}

int pack_size(Call& call, MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, CountOut size) {
  static_cast<void>(call.communicator(comm));
  if (incount < 0) fail(MPI_ERR_COUNT, "the count {} is negative", incount);
  required(size, "size").store(Buffer::of(MPI_BOTTOM, incount, call.type(datatype)).bytes);
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// From handles to objects.
#include "api/call.hpp"

#include "api/windows.hpp"

namespace vmpi::api {

void refuse_handle(int code, const char* kind, const void* handle, const void* null,
                   const char* null_name) {
  if (handle == null) fail(code, "the {} is {}", kind, null_name);
  fail(code, "the {} {} does not exist or has been freed", kind, handle);
}

void Call::refuse(MPI_Comm handle) {
  refuse_handle(MPI_ERR_COMM, "communicator", handle, MPI_COMM_NULL, "MPI_COMM_NULL");
}

Communicator* Call::find_communicator_or_window(MPI_Comm handle) const {
  const auto* entry = self_.windows.find(reinterpret_cast<MPI_Win>(handle));
  return entry != nullptr ? &(*entry)->window.communicator() : find_communicator(handle);
}

TypeEntry& Call::derived_type(MPI_Datatype handle) const {
  if (const auto* entry = self_.datatypes.find(handle)) return **entry;
  if (const Datatype* predefined = Datatype::predefined(handle)) {
    fail(MPI_ERR_TYPE, "{} is a predefined datatype", predefined->name());
  }
  if (const Datatype* marker = Datatype::marker(handle)) {
    fail(MPI_ERR_TYPE, "{} only marks a bound in a struct datatype", marker->name());
  }
  refuse_handle(MPI_ERR_TYPE, "datatype", handle, MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL");
}

const Datatype& Call::type(MPI_Datatype handle) const {
  const Datatype* predefined = Datatype::predefined(handle);
  if (predefined == nullptr) predefined = Datatype::marker(handle);
  return predefined != nullptr ? *predefined : *derived_type(handle).type;
}

const Datatype& Call::committed_derived_type(MPI_Datatype handle) const {
  const TypeEntry& entry = derived_type(handle);
  if (!entry.committed) {
    fail(MPI_ERR_TYPE, "the datatype {} has not been committed", static_cast<const void*>(handle));
  }
  return *entry.type;
}

void Call::check_bottom(const void* address, const Buffer& data, const Datatype& type) {
  constexpr std::int64_t never_mapped = 4096;
  if (data.bytes == 0) return;
  if (address == MPI_IN_PLACE) fail(MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed for this buffer");
  if (type.true_lower_bound() < never_mapped) {
    fail(MPI_ERR_BUFFER, "the buffer for {} bytes is a null pointer", data.bytes);
  }
}

SharedGroup Call::group(MPI_Group handle) const {
  if (const SharedGroup* found = self_.groups.find(handle)) return *found;
  if (handle == MPI_GROUP_EMPTY) return std::make_shared<const Group>(0, 1, 0);
  refuse_handle(MPI_ERR_GROUP, "group", handle, MPI_GROUP_NULL, "MPI_GROUP_NULL");
}

MPI_Group Call::add_group(SharedGroup group) const {
  return group->size() == 0 ? MPI_GROUP_EMPTY : self_.groups.add(std::move(group));
}

const UserOperator& Call::user_operator(MPI_Op handle) const {
  if (const auto* found = self_.operators.find(handle)) return **found;
  refuse_handle(MPI_ERR_OP, "operator", handle, MPI_OP_NULL, "MPI_OP_NULL");
}

Reducer Call::reducer(MPI_Op op, MPI_Datatype handle) const {
  const Datatype& operands = committed_type(handle);
  if (operator_name(op) == nullptr) return {user_operator(op), operands, handle};
  const Kernel kernel =
      operands.element() != nullptr ? find_kernel(op, *operands.element()) : nullptr;
  if (kernel == nullptr) {
    fail(MPI_ERR_OP, "{} cannot reduce {}", operator_name(op),
         operands.element() != nullptr ? operands.element()->name() : "a mixture of types");
  }
  return {kernel, operands};
}

Communicator& Call::add_communicator(const Communicator& parent, std::shared_ptr<Team> team) const {
  const Ref communicator = Communicator::make(here(), endpoint(), std::move(team));
  communicator->error_handler = parent.error_handler;
  communicator->handle = self_.communicators.add(communicator);
  return *communicator;
}

}  // namespace vmpi::api

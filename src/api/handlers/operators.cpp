// The program's own reduction operators, and reductions within one rank.
#include <memory>

#include "api/call.hpp"

namespace vmpi::api {
namespace {

int add_operator(const Call& call, const UserOperator& user, MPI_Op* op) {
  if (user.function == nullptr && user.large_function == nullptr) {
    fail(MPI_ERR_ARG, "user_fn is a null pointer");
  }
  MPI_Op& result = required(op, "op");
  result = call.self().operators.add(std::make_unique<UserOperator>(user));
  return MPI_SUCCESS;
}

}  // namespace

int op_create(Call& call, MPI_User_function* user_fn, int commute, MPI_Op* op) {
  return add_operator(call, {.function = user_fn, .commutative = commute != 0}, op);
}

int op_create_c(Call& call, MPI_User_function_c* user_fn, int commute, MPI_Op* op) {
  return add_operator(call, {.large_function = user_fn, .commutative = commute != 0}, op);
}

int op_free(Call& call, MPI_Op* op) {
  if (const char* name = operator_name(required(op, "op"))) {
    fail(MPI_ERR_OP, "{} is a predefined operator", name);
  }
  static_cast<void>(call.user_operator(*op));
  call.self().operators.remove(*op);
  *op = MPI_OP_NULL;
  return MPI_SUCCESS;
}

int op_commutative(Call& call, MPI_Op op, int* commute) {
  const bool commutative = operator_name(op) != nullptr ? op != MPI_REPLACE && op != MPI_NO_OP
                                                        : call.user_operator(op).commutative;
  required(commute, "commute") = commutative ? 1 : 0;
  return MPI_SUCCESS;
}

int reduce_local(Call& call, const void* inbuf, void* inoutbuf, MPI_Count count,
                 MPI_Datatype datatype, MPI_Op op) {
  static_cast<void>(call.buffer(inbuf, count, datatype));
  static_cast<void>(call.buffer(inoutbuf, count, datatype));
  const Reducer reducer = call.reducer(op, datatype);
  if (reducer.kernel() != nullptr) {
    reducer.combine(inbuf, inoutbuf, count);
  } else if (count > 0) {
    call.as_rank([&] { reducer.combine(inbuf, inoutbuf, count); });
  }
  return MPI_SUCCESS;
}

}  // namespace vmpi::api

// Error handlers, classes, codes and strings.
#include "api/arguments.hpp"
#include "api/call.hpp"
#include "api/windows.hpp"

namespace vmpi::api {
namespace {

bool is_predefined(MPI_Errhandler handle) {
  return handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT ||
         handle == MPI_ERRORS_RETURN;
}

Ref<ErrorHandler> handler_of(const Call& call, MPI_Errhandler handle) {
  if (const auto* found = call.self().error_handlers.find(handle)) return *found;
  if (!is_predefined(handle)) {
    refuse_handle(MPI_ERR_ERRHANDLER, "error handler", handle, MPI_ERRHANDLER_NULL,
                  "MPI_ERRHANDLER_NULL");
  }
  if (handle == MPI_ERRORS_ARE_FATAL) return {};
  Ref handler = make_ref<ErrorHandler>();
  handler->handle = handle;
  return handler;
}

/// A handle that the program must free. All that it holds for one handler are equal.
MPI_Errhandler hand_out(const Call& call, const Ref<ErrorHandler>& handler) {
  if (!handler) return MPI_ERRORS_ARE_FATAL;
  if (handler->function != nullptr && handler->handed_out++ == 0) {
    handler->handle = call.self().error_handlers.add(handler);
  }
  return handler->handle;
}

void set_handler(const Call& call, Communicator& owner, MPI_Errhandler handle, bool for_windows) {
  Ref handler = handler_of(call, handle);
  if (handler && handler->function != nullptr && handler->for_windows != for_windows) {
    fail(MPI_ERR_ERRHANDLER, "the error handler is for {}",
         for_windows ? "communicators" : "windows");
  }
  owner.error_handler = std::move(handler);
}

/// If the handler returns, the stub turns the code into MPI_SUCCESS.
[[noreturn]] void raise_code(const Call& call, int errorcode) {
  if (errorcode < 0) fail(MPI_ERR_ARG, "the error code {} is negative", errorcode);
  const ErrorCodes& codes = call.self().error_codes;
  const std::string_view text = codes.known(errorcode) ? codes.text(errorcode) : "";
  fail(errorcode, "the program raised the error {}{}{}", errorcode, text.empty() ? "" : ", ", text);
}

}  // namespace

int comm_create_errhandler(Call& call, MPI_Comm_errhandler_function* comm_errhandler_fn,
                           MPI_Errhandler* errhandler) {
  const Ref handler = make_ref<ErrorHandler>();
  handler->function = required(comm_errhandler_fn, "comm_errhandler_fn");
  MPI_Errhandler& result = required(errhandler, "errhandler");
  result = hand_out(call, handler);
  return MPI_SUCCESS;
}

int comm_set_errhandler(Call& call, MPI_Comm comm, MPI_Errhandler errhandler) {
  set_handler(call, call.communicator(comm), errhandler, /*for_windows=*/false);
  return MPI_SUCCESS;
}

int comm_get_errhandler(Call& call, MPI_Comm comm, MPI_Errhandler* errhandler) {
  MPI_Errhandler& result = required(errhandler, "errhandler");
  result = hand_out(call, call.communicator(comm).error_handler);
  return MPI_SUCCESS;
}

int errhandler_free(Call& call, MPI_Errhandler* errhandler) {
  const Ref handler = handler_of(call, required(errhandler, "errhandler"));
  if (!is_predefined(*errhandler) && --handler->handed_out == 0) {
    call.self().error_handlers.remove(*errhandler);
  }
  *errhandler = MPI_ERRHANDLER_NULL;
  return MPI_SUCCESS;
}

int comm_call_errhandler(Call& call, MPI_Comm comm, int errorcode) {
  static_cast<void>(call.communicator(comm));
  raise_code(call, errorcode);
}

int win_create_errhandler(Call& call, MPI_Win_errhandler_function* win_errhandler_fn,
                          MPI_Errhandler* errhandler) {
  required(win_errhandler_fn, "win_errhandler_fn");
  comm_create_errhandler(call, reinterpret_cast<MPI_Comm_errhandler_function*>(win_errhandler_fn),
                         errhandler);
  handler_of(call, *errhandler)->for_windows = true;
  return MPI_SUCCESS;
}

int win_set_errhandler(Call& call, MPI_Win win, MPI_Errhandler errhandler) {
  set_handler(call, window_entry(call, win).window.communicator(), errhandler,
              /*for_windows=*/true);
  return MPI_SUCCESS;
}

int win_get_errhandler(Call& call, MPI_Win win, MPI_Errhandler* errhandler) {
  MPI_Errhandler& result = required(errhandler, "errhandler");
  result = hand_out(call, window_entry(call, win).window.communicator().error_handler);
  return MPI_SUCCESS;
}

int win_call_errhandler(Call& call, MPI_Win win, int errorcode) {
  window_entry(call, win);
  raise_code(call, errorcode);
}

int error_class(Call& call, int errorcode, int* errorclass) {
  required(errorclass, "errorclass") = call.self().error_codes.class_of(errorcode);
  return MPI_SUCCESS;
}

int error_string(Call& call, int errorcode, char* string, int* resultlen) {
  const RankState& self = call.self();
  std::string text(self.error_codes.text(errorcode));
  if (errorcode != MPI_SUCCESS && errorcode == self.last_error &&
      ErrorCodes::predefined(errorcode)) {
    text += " (" + self.last_error_message + ")";
  }
  required(resultlen, "resultlen") = store_string(text, string, MPI_MAX_ERROR_STRING, "string");
  return MPI_SUCCESS;
}

int add_error_class(Call& call, int* errorclass) {
  int& result = required(errorclass, "errorclass");
  result = call.self().error_codes.add_class();
  return MPI_SUCCESS;
}

int add_error_code(Call& call, int errorclass, int* errorcode) {
  int& result = required(errorcode, "errorcode");
  result = call.self().error_codes.add_code(errorclass);
  return MPI_SUCCESS;
}

int add_error_string(Call& call, int errorcode, const char* string) {
  call.self().error_codes.set_text(errorcode, required_string(string, "string"));
  return MPI_SUCCESS;
}

int remove_error_class(Call& call, int errorclass) {
  call.self().error_codes.remove_class(errorclass);
  return MPI_SUCCESS;
}

int remove_error_code(Call& call, int errorcode) {
  call.self().error_codes.remove_code(errorcode);
  return MPI_SUCCESS;
}

int remove_error_string(Call& call, int errorcode) { return add_error_string(call, errorcode, ""); }

}  // namespace vmpi::api

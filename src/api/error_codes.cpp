#include "api/error_codes.hpp"

#include "support/error.hpp"

namespace vmpi::api {
namespace {

/// Null unless the code is predefined.
const char* predefined_text(int code) {
#define CLASS(name, meaning) \
  case name: return #name ": " meaning
  switch (code) {
    CLASS(MPI_SUCCESS, "no error");
    CLASS(MPI_ERR_BUFFER, "bad buffer");
    CLASS(MPI_ERR_COUNT, "bad count");
    CLASS(MPI_ERR_TYPE, "bad datatype");
    CLASS(MPI_ERR_TAG, "bad tag");
    CLASS(MPI_ERR_COMM, "bad communicator");
    CLASS(MPI_ERR_RANK, "bad rank");
    CLASS(MPI_ERR_REQUEST, "bad request");
    CLASS(MPI_ERR_ROOT, "bad root");
    CLASS(MPI_ERR_GROUP, "bad group");
    CLASS(MPI_ERR_OP, "bad operator");
    CLASS(MPI_ERR_TOPOLOGY, "bad topology");
    CLASS(MPI_ERR_DIMS, "bad dimensions");
    CLASS(MPI_ERR_ARG, "bad argument");
    CLASS(MPI_ERR_UNKNOWN, "an error of unknown cause");
    CLASS(MPI_ERR_TRUNCATE, "the message was truncated");
    CLASS(MPI_ERR_OTHER, "an error with no class of its own");
    CLASS(MPI_ERR_INTERN, "a fault in the MPI library");
    CLASS(MPI_ERR_PENDING, "the request is still pending");
    CLASS(MPI_ERR_IN_STATUS, "the statuses hold the error codes");
    CLASS(MPI_ERR_ACCESS, "access to the file is denied");
    CLASS(MPI_ERR_AMODE, "bad mode for opening a file");
    CLASS(MPI_ERR_ASSERT, "bad assertion");
    CLASS(MPI_ERR_BAD_FILE, "bad file name");
    CLASS(MPI_ERR_BASE, "bad base address");
    CLASS(MPI_ERR_CONVERSION, "a data conversion function failed");
    CLASS(MPI_ERR_DISP, "bad displacement");
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation exists already");
    CLASS(MPI_ERR_FILE_EXISTS, "the file exists already");
    CLASS(MPI_ERR_FILE_IN_USE, "the file is open elsewhere");
    CLASS(MPI_ERR_FILE, "bad file handle");
    CLASS(MPI_ERR_INFO_KEY, "bad info key");
    CLASS(MPI_ERR_INFO_NOKEY, "the info object has no such key");
    CLASS(MPI_ERR_INFO_VALUE, "bad info value");
    CLASS(MPI_ERR_INFO, "bad info object");
    CLASS(MPI_ERR_IO, "input or output failed");
    CLASS(MPI_ERR_KEYVAL, "bad attribute key");
    CLASS(MPI_ERR_LOCKTYPE, "bad lock type");
    CLASS(MPI_ERR_NAME, "no service has that name");
    CLASS(MPI_ERR_NO_MEM, "out of memory");
    CLASS(MPI_ERR_NOT_SAME, "ranks disagree in a collective call");
    CLASS(MPI_ERR_NO_SPACE, "out of storage space");
    CLASS(MPI_ERR_NO_SUCH_FILE, "there is no such file");
    CLASS(MPI_ERR_PORT, "bad port name");
    CLASS(MPI_ERR_QUOTA, "over the storage quota");
    CLASS(MPI_ERR_READ_ONLY, "the file cannot be written");
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot join the window");
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to the window conflict");
    CLASS(MPI_ERR_RMA_RANGE, "the target lies outside the window");
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared");
    CLASS(MPI_ERR_RMA_SYNC, "one-sided calls are wrongly synchronized");
    CLASS(MPI_ERR_SERVICE, "the service is not published");
    CLASS(MPI_ERR_SIZE, "bad size");
    CLASS(MPI_ERR_SPAWN, "the processes could not be started");
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation is not supported");
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "the operation is not supported");
    CLASS(MPI_ERR_WIN, "bad window");
    CLASS(MPI_ERR_RMA_FLAVOR, "the window is of the wrong flavor");
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted");
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit its argument");
    CLASS(MPI_ERR_SESSION, "bad session");
    CLASS(MPI_ERR_ERRHANDLER, "bad error handler");
    CLASS(MPI_ERR_ABI, "a mismatch in the binary interface");
    CLASS(MPI_ERR_LASTCODE, "the last predefined error code");
    default: break;
  }
#undef CLASS
  const bool of_tools = code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC;
  return of_tools ? "an error in the tool information interface" : nullptr;
}

}  // namespace

bool ErrorCodes::predefined(int code) { return predefined_text(code) != nullptr; }

int ErrorCodes::class_of(int code) const {
  return predefined(code) ? code : added(code).error_class;
}

std::string_view ErrorCodes::text(int code) const {
  if (predefined(code)) return predefined_text(code);
  return added(code).text;
}

int ErrorCodes::add_code(int error_class) {
  if (class_of(error_class) != error_class) {
    fail(MPI_ERR_ARG, "{} is an error code, not a class", error_class);
  }
  return add(error_class);
}

void ErrorCodes::set_text(int code, std::string_view text) {
  if (text.size() >= MPI_MAX_ERROR_STRING) {
    fail(MPI_ERR_ARG, "a string of {} characters exceeds MPI_MAX_ERROR_STRING", text.size());
  }
  added_[code] = {added(code).error_class, std::string(text)};
}

void ErrorCodes::remove_class(int error_class) {
  if (added(error_class).error_class != error_class) {
    fail(MPI_ERR_ARG, "{} is an error code, not a class", error_class);
  }
  for (const auto& [code, entry] : added_) {
    if (code != error_class && entry.error_class == error_class) {
      fail(MPI_ERR_ARG, "the error class {} still has the code {}", error_class, code);
    }
  }
  remove(error_class);
}

void ErrorCodes::remove_code(int code) {
  if (added(code).error_class == code) fail(MPI_ERR_ARG, "{} is an error class, not a code", code);
  remove(code);
}

const ErrorCodes::Added& ErrorCodes::added(int code) const {
  const auto found = added_.find(code);
  if (found != added_.end()) return found->second;
  fail(MPI_ERR_ARG, "the error code {} {}", code,
       predefined(code) ? "is predefined" : "does not exist");
}

int ErrorCodes::add(int error_class) {
  return added_.emplace(last() + 1, Added{error_class, ""}).first->first;
}

void ErrorCodes::remove(int code) {
  if (!text(code).empty()) fail(MPI_ERR_ARG, "the error code {} still has a string", code);
  added_.erase(code);
}

}  // namespace vmpi::api

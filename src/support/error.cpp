#include "support/error.hpp"

#include "support/thread_pointer.hpp"

namespace vmpi {

void throw_error(int code, fmt::string_view format, fmt::format_args args) {
  SavedThreadPointer().load();
  throw Error(code, fmt::vformat(format, args));
}

}  // namespace vmpi

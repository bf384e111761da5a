#include "transport/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace vmpi::transport {

const Library& Library::get() {
  static const Library library("libfabric.so.1");
  return library;
}

Library::Library(const char* file) {
  void* handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw std::runtime_error(fmt::format(
        "a job of several processes needs libfabric (Debian's libfabric1): {}", dlerror()));
  }
  const auto find = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", file, name));
  };
  decltype(&fi_version) read_version = nullptr;
  find(read_version, "fi_version");
  const std::uint32_t found = read_version();
  version = fmt::format("{}.{}", FI_MAJOR(found), FI_MINOR(found));
  if (found < api_version) {
    throw std::runtime_error(fmt::format("libfabric {} is too old: vmpi needs {}.{} or later",
                                         version, FI_MAJOR(api_version), FI_MINOR(api_version)));
  }
  // These are the library's newest versions, whose structures may be longer than the header's.
  // That is safe because the library allocates every one of them.
  find(getinfo, "fi_getinfo");
  find(dupinfo, "fi_dupinfo");
  find(freeinfo, "fi_freeinfo");
  find(fabric, "fi_fabric");
  find(strerror, "fi_strerror");
}

void Library::check(long result, const char* call) const {
  if (result >= 0) return;
  throw std::runtime_error(
      fmt::format("libfabric's {} failed: {}", call, strerror(static_cast<int>(-result))));
}

}  // namespace vmpi::transport

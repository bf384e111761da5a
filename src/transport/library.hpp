#pragma once

#include <rdma/fabric.h>

#include <memory>
#include <string>

namespace vmpi::transport {

/// libfabric's exported functions. All the others are inline, and call through its objects.
struct Library {
  static constexpr std::uint32_t api_version = FI_VERSION(1, 17);

  /// Loads it at the first call, which belongs in a Quarantine. Throws std::runtime_error.
  static const Library& get();

  explicit Library(const char* file);

  /// Throws a std::runtime_error if `result`, which `call` returned, is an error.
  void check(long result, const char* call) const;

  std::string version;
  decltype(&fi_getinfo) getinfo = nullptr;
  decltype(&fi_dupinfo) dupinfo = nullptr;
  decltype(&fi_freeinfo) freeinfo = nullptr;
  decltype(&fi_fabric) fabric = nullptr;
  const char* (*strerror)(int) = nullptr;
};

struct Release {
  void operator()(fi_info* info) const { Library::get().freeinfo(info); }
  void operator()(auto* object) const { fi_close(&object->fid); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Release>;

}  // namespace vmpi::transport

#pragma once

#include <string>

#include "transport/library.hpp"
#include "transport/options.hpp"

namespace vmpi::transport {

/// A libfabric provider, on the interface that the job is to use.
class Provider {
 public:
  /// How a thread can sleep until an endpoint has news.
  enum class Waiting { naps, descriptor, wait_set };

  /// The one that `options` ask for, in a job with `endpoints` workers in all. Call it in a
  /// Quarantine. Throws std::runtime_error.
  Provider(const NetworkOptions& options, int endpoints);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] fi_info& info() const { return *info_; }
  [[nodiscard]] fid_fabric& fabric() const { return *fabric_; }
  [[nodiscard]] bool is_shared_memory() const { return name_ == "shm"; }
  [[nodiscard]] Waiting waiting() const;

  /// Whether RDMA writes were asked for and can be had, and whether one wakes its target. Those
  /// that hardware carries out do not.
  [[nodiscard]] bool writes() const { return writes_; }
  [[nodiscard]] bool writes_wake() const;

 private:
  Owned<fi_info> info_;
  Owned<fid_fabric> fabric_;
  std::string name_;
  bool writes_ = false;
};

}  // namespace vmpi::transport

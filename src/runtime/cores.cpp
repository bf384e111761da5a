#include "runtime/cores.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "runtime/cpu_quota.hpp"

namespace vmpi {

struct Cores::Topology {
  Topology() {
    // hwloc's plugins find GPUs and parse XML, and loading them takes longer than a small job.
    constexpr const char* plugins = "HWLOC_PLUGINS_PATH";
    const bool hidden = std::getenv(plugins) == nullptr && setenv(plugins, "", 0) == 0;
    const int failed = hwloc_topology_init(&handle);
    if (hidden) unsetenv(plugins);
    if (failed != 0) throw std::system_error(errno, std::generic_category(), "hwloc");
  }
  ~Topology() { hwloc_topology_destroy(handle); }
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;

  hwloc_topology_t handle = nullptr;
};

Cores::Cores() : topology_(std::make_unique<Topology>()) {
  hwloc_topology_t topology = topology_->handle;
  hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                         HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING |
                                         HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(topology) != 0) {
    throw std::system_error(errno, std::generic_category(), "hwloc cannot read the machine");
  }
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  count_ = static_cast<int>(hwloc_get_nbobjs_by_depth(topology, depth));
  // Rounded down, because spinning workers beyond the quota would get all of them throttled.
  if (const auto quota = cpu_quota())
    count_ = static_cast<int>(std::clamp<double>(*quota, 1, count_));
}

Cores::~Cores() = default;

bool Cores::keep_share(int index, int shares) {
  if (shares == 1) return true;
  const auto boundary = [&](int total, int share) { return (total * share + shares - 1) / shares; };
  count_ = std::max(boundary(count_, index + 1) - boundary(count_, index), 1);

  hwloc_topology_t topology = topology_->handle;
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  const int cores = static_cast<int>(hwloc_get_nbobjs_by_depth(topology, depth));
  if (cores < shares) return false;
  hwloc_cpuset_t kept = hwloc_bitmap_alloc();
  for (int core = boundary(cores, index); core < boundary(cores, index + 1); ++core) {
    hwloc_bitmap_or(kept, kept, hwloc_get_obj_by_depth(topology, depth, core)->cpuset);
  }
  const bool restricted = hwloc_topology_restrict(topology, kept, 0) == 0;
  hwloc_bitmap_free(kept);
  unbind();
  return restricted;
}

int Cores::hardware_threads() const {
  return hwloc_get_nbobjs_by_type(topology_->handle, HWLOC_OBJ_PU);
}

void Cores::bind(int index, int workers) const {
  // Workers that must share cores are better left to the kernel.
  if (workers > hardware_threads()) return unbind();
  hwloc_obj_t root = hwloc_get_root_obj(topology_->handle);
  std::vector<hwloc_cpuset_t> shares(workers);
  hwloc_distrib(topology_->handle, &root, 1, shares.data(), workers, INT_MAX, 0);
  hwloc_set_cpubind(topology_->handle, shares[index], HWLOC_CPUBIND_THREAD);
  std::ranges::for_each(shares, hwloc_bitmap_free);
}

void Cores::unbind() const {
  hwloc_set_cpubind(topology_->handle, hwloc_topology_get_topology_cpuset(topology_->handle),
                    HWLOC_CPUBIND_THREAD);
}

}  // namespace vmpi

#pragma once

#include <optional>
#include <string>

namespace vmpi {

/// The cores' worth of time that the tightest cgroup over a process allows, in either version of
/// cgroups. `membership` is its /proc/PID/cgroup file, and `mount` where cgroups are mounted.
std::optional<double> cpu_quota(const std::string& membership = "/proc/self/cgroup",
                                const std::string& mount = "/sys/fs/cgroup");

}  // namespace vmpi

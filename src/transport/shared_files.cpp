#include "transport/shared_files.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <random>
#include <span>

#include "transport/network.hpp"

namespace vmpi {
namespace {

constexpr const char* folder = "/dev/shm";

/// Twice what one takes, since ranks may want some of the room too.
constexpr std::uint64_t room_per_file = std::uint64_t{32} << 20;

std::string prefix(pid_t process) { return fmt::format("vmpi-network-{}-", process); }

}  // namespace

std::string transport::new_shared_file_name() {
  std::random_device random;
  return fmt::format("{}{:08x}{:08x}", prefix(getpid()), random(), random());
}

bool transport::room_for_shared_files(int count) {
  struct statvfs status {};
  return statvfs(folder, &status) == 0 &&
         status.f_bavail * status.f_frsize >= count * room_per_file;
}

void remove_network_files(pid_t process) {
  glob_t found{};
  glob(fmt::format("{}/{}*", folder, prefix(process)).c_str(), GLOB_NOSORT, nullptr, &found);
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) unlink(path);
  globfree(&found);
}

}  // namespace vmpi

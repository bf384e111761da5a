#include "runtime/cpu_quota.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace vmpi {
namespace {

namespace fs = std::filesystem;

struct Cgroups {
  ~Cgroups() { fs::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  [[nodiscard]] double quota() const { return cpu_quota(root / "membership", root).value_or(0); }

  fs::path root = fs::temp_directory_path() / ("vmpi-cgroups-" + std::to_string(getpid()));
};

TEST_CASE_FIXTURE(Cgroups, "the tightest version 2 quota on the way to the root counts") {
  write("membership", "0::/slurm/job\n");
  write("slurm/job/cpu.max", "max 100000\n");
  CHECK(quota() == 0);
  write("slurm/cpu.max", "250000 100000\n");
  write("cpu.max", "800000 100000\n");
  CHECK(quota() == 2.5);
}

TEST_CASE_FIXTURE(Cgroups, "a version 1 quota is found under the cpu controller") {
  write("membership", "3:cpuset:/other\n2:cpu,cpuacct:/job\n0::/\n");
  write("cpu/job/cpu.cfs_period_us", "50000\n");
  write("cpu/job/cpu.cfs_quota_us", "-1\n");
  CHECK(quota() == 0);
  write("cpu/job/cpu.cfs_quota_us", "150000\n");
  CHECK(quota() == 3);
}

}  // namespace
}  // namespace vmpi

#include "launcher/run/handover.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "launcher/process.hpp"
#include "launcher/run/executable.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// The host of each task, in blocks.
Words deal(const Words& hosts, int tasks) {
  if (tasks < std::ssize(hosts)) {
    throw Refusal(status::usage, fmt::format("{} hosts need at least as many processes, not {}",
                                             hosts.size(), tasks));
  }
  Words host_of;
  for (std::size_t task = 0; task < static_cast<std::size_t>(tasks); ++task) {
    host_of.push_back(hosts[task * hosts.size() / tasks]);
  }
  return host_of;
}

/// Such as "a:2,b:1", as Hydra and Open MPI take it.
std::string with_counts(const Words& host_of) {
  std::string list;
  for (auto host = host_of.begin(); host != host_of.end(); ++host) {
    if (std::find(host_of.begin(), host, *host) != host) continue;
    list +=
        fmt::format("{}{}:{}", list.empty() ? "" : ",", *host, std::ranges::count(host_of, *host));
  }
  return list;
}

Words slurm(const std::string& path, const Words& host_of) {
  std::string list;
  for (const std::string& host : host_of) list += (list.empty() ? "" : ",") + host;
  Words command{path,
                fmt::format("--ntasks={}", host_of.size()),
                "--nodelist=" + list,
                "--distribution=arbitrary",
                "--cpu-bind=none",
                "--kill-on-bad-exit=1"};
  if (std::getenv("SLURM_MPI_TYPE") == nullptr) command.emplace_back("--mpi=pmi2");
  return command;
}

Words hydra(const std::string& path, const Words& host_of) {
  return {path, "-hosts", with_counts(host_of), "-n", std::to_string(host_of.size())};
}

Words open_mpi(const std::string& path, const Words& host_of) {
  Words command{path,        "--host", with_counts(host_of), "-n", std::to_string(host_of.size()),
                "--bind-to", "none"};
  // It passes no variable to another host unless asked to.
  for (const std::string& entry : common_environment()) {
    const std::string name = entry.substr(0, entry.find('='));
    const bool plain = std::ranges::all_of(
        name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
    if (plain && name != "HOSTNAME" && name != "_" && name != "VMPI_HOSTS")
      command.insert(command.end(), {"-x", name});
  }
  return command;
}

/// Anything may be called mpirun, vmpirun included, so this goes by what the name leads to.
std::string find_open_mpi() {
  for (const char* name : {"mpirun.openmpi", "mpirun"}) {
    for (const std::string& path : find_in_path(name)) {
      const fs::path file = fs::canonical(path);
      if (file.filename() != "vmpirun" && fs::exists(file.parent_path() / "ompi_info")) return path;
    }
  }
  return {};
}

Words launcher_for(const Words& host_of, const Words& command) {
  const Words srun = find_in_path("srun");
  if (!srun.empty() && std::getenv("SLURM_JOB_ID") != nullptr) return slurm(srun[0], host_of);
  const Words mpiexec = find_in_path("mpiexec.hydra");
  const std::string mpirun = find_open_mpi();
  if (mpiexec.empty() && mpirun.empty()) {
    if (!srun.empty()) return slurm(srun[0], host_of);
    throw Refusal(status::not_found,
                  "--hosts needs srun, MPICH's mpiexec.hydra or Open MPI's mpirun in PATH; install "
                  "the package mpich (or openmpi-bin)");
  }
  if (std::ranges::count(command, ":") != 0) {
    throw Refusal(status::usage,
                  "with --hosts no argument can be ':', which mpiexec would take for its own");
  }
  return mpiexec.empty() ? open_mpi(mpirun, host_of) : hydra(mpiexec[0], host_of);
}

}  // namespace

Words handover_command(const Options& options, int tasks, const Words& words) {
  Words command = launcher_for(deal(options.hosts, tasks), options.command);
  command.push_back(installed_file("vmpirun"));
  const auto program = words.end() - std::ssize(options.command);
  for (auto word = words.begin(); word != program; ++word) {
    if (*word == "--hosts" || *word == "-hosts") {
      ++word;
    } else if (!word->starts_with("--hosts=") && !word->starts_with("-hosts=")) {
      command.push_back(*word);
    }
  }
  command.insert(command.end(), program, words.end());
  return command;
}

}  // namespace vmpi::launcher

#include "launcher/job/roster.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <system_error>

#include "launcher/status.hpp"
#include "transport/roll_call.hpp"

namespace vmpi::launcher {
namespace {

using transport::Fields;

enum Field { host_name, machine, network_space, cpu_set, secret, first_term };

std::string bytes_of(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The executable or library that this code is in.
std::string own_file() {
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &symbol, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  return object != nullptr && *object->l_name != '\0' ? object->l_name : "/proc/self/exe";
}

Fields describe_self() {
  utsname host{};
  uname(&host);
  std::string boot;
  std::getline(std::ifstream("/proc/sys/kernel/random/boot_id"), boot);
  struct stat network {};
  stat("/proc/self/ns/net", &network);
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  Secret random{};
  if (getentropy(&random, sizeof random) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return {host.nodename, boot.empty() ? host.nodename : boot, std::to_string(network.st_ino),
          digest(bytes_of(cpus)), bytes_of(random)};
}

/// As transport::roll_call, but a Refusal in this process keeps its status.
std::vector<Fields> call_roll(Bootstrap& bootstrap, const std::function<Fields()>& step) {
  int own_status = status::failure;
  try {
    return transport::roll_call(bootstrap, [&] {
      try {
        return step();
      } catch (const Refusal& refusal) {
        own_status = refusal.status();
        throw;
      }
    });
  } catch (const std::runtime_error& reason) {
    throw Refusal(own_status, reason.what());
  }
}

std::vector<std::string> column(const std::vector<Fields>& all, std::size_t field) {
  std::vector<std::string> values;
  values.reserve(all.size());
  for (const Fields& fields : all) values.push_back(field < fields.size() ? fields[field] : "");
  return values;
}

}  // namespace

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(bytes));
}

std::string digest_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digests;
  for (std::string block(std::size_t{64} << 10, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    digests += digest(std::string_view(block).substr(0, file.gcount()));
  }
  if (file.eof()) return digest(digests);
  if (errno == EACCES) return "unreadable";  // a program may be executable and no more
  throw std::system_error(errno, std::generic_category(), "cannot read " + path);
}

Roster meet(bootstrap::ProcessManager& manager, const std::string& provider,
            const std::string& network_interface, const std::function<Terms()>& terms) {
  Terms own_terms;
  const std::vector<Fields> all = call_roll(manager, [&] {
    own_terms = terms();
    own_terms.insert(own_terms.begin(), {"build of vmpi", digest_of_file(own_file())});
    own_terms.emplace_back("option --provider", provider);
    Fields fields = describe_self();
    for (const auto& [name, value] : own_terms) fields.push_back(value);
    return fields;
  });
  for (std::size_t term = 0; term < own_terms.size(); ++term) {
    require_same(own_terms[term].first, column(all, first_term + term));
  }

  Roster roster{.hosts = column(all, host_name)};
  const Fields& own = all[manager.process()];
  const auto shares_cores = [&](const Fields& other) {
    return other[machine] == own[machine] && other[cpu_set] == own[cpu_set];
  };
  roster.core_share = std::count_if(all.begin(), all.begin() + manager.process(), shares_cores);
  roster.core_sharers = std::ranges::count_if(all, shares_cores);
  roster.network.one_host = std::ranges::all_of(all, [&](const Fields& other) {
    return other[machine] == own[machine] && other[network_space] == own[network_space];
  });
  all[0][secret].copy(reinterpret_cast<char*>(&roster.network.secret), sizeof(Secret));
  roster.network.provider = provider;
  roster.network.interface = network_interface;
  if (manager.is_vmpirun()) {
    // A process that is silent there is in a debugger or stopped, and not lost.
    roster.network.silence_limit = Duration::max();
  } else if (roster.network.one_host && provider.empty()) {
    // Other launchers end a job with SIGKILL, which leaves nobody to remove the files of shm.
    roster.network.provider = "tcp";
  }
  return roster;
}

std::vector<std::string> take_step(bootstrap::ProcessManager& manager,
                                   const std::function<std::string()>& step) {
  return column(call_roll(manager, [&] { return Fields{step()}; }), 0);
}

void require_same(const std::string& what, const std::vector<std::string>& values) {
  const auto odd = std::ranges::find_if(values, [&](auto& value) { return value != values[0]; });
  if (odd == values.end()) return;
  throw std::runtime_error(
      fmt::format("processes 0 and {} cannot form a job: they differ in the "
                  "{} ({} and {})",
                  odd - values.begin(), what, quote(values[0]), quote(*odd)));
}

void announce(bootstrap::ProcessManager* manager, int status, const std::string& report) {
  try {
    if (manager != nullptr && manager->hand_in(status, report)) return;
  } catch (const std::runtime_error&) {
    // vmpirun has gone, but standard error may still lead somewhere.
  }
  if (!report.empty()) say(report);
}

void leave_together(bootstrap::ProcessManager& manager, const std::function<void()>& all_here) {
  try {
    manager.barrier();
    all_here();
    manager.finish();
  } catch (const std::runtime_error&) {
    // The launcher is already ending the job, whose status is settled.
  }
}

int refuse_together(bootstrap::ProcessManager& manager, const std::exception& reason) {
  const int result = status_for(reason);
  if (manager.process() == 0) announce(&manager, result, reason.what());
  leave_together(manager, [] {});
  return result;
}

}  // namespace vmpi::launcher

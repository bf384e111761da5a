#include "launcher/run/plan.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>

#include "image/images.hpp"
#include "launcher/host_command.hpp"
#include "launcher/numbers.hpp"
#include "launcher/placement.hpp"
#include "launcher/process.hpp"
#include "launcher/run/executable.hpp"
#include "launcher/run/handover.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

constexpr std::string_view stub_name = "libmpi_abi.so.1";

/// A larger limit moves the kernel's mappings down into the range kept for slots.
constexpr rlim_t largest_host_stack = rlim_t{8} << 20;

/// A slip of the finger must not fill the host with processes.
constexpr int most_local_processes = 1024;

bool needs_stub(const Linkage& linkage) {
  return std::ranges::count(linkage.needed, stub_name) != 0;
}

void refuse_other_mpi(const std::string& program, const Linkage& linkage) {
  if (needs_stub(linkage)) return;
  for (const std::string& library : linkage.needed) {
    if (library.starts_with("libmpi.so") || library.starts_with("libmpi_") ||
        library.starts_with("libmpich") || library.starts_with("libmpifort")) {
      throw Refusal(status::not_executable,
                    fmt::format("{} is linked against another MPI ({}); rebuild it with vmpicc",
                                program, library));
    }
  }
}

/// Our stub, if the program needs one and would not find ours: it was built with another MPI's
/// wrapper for the standard ABI, or vmpi has moved since. Only a preload wins over DT_RPATH.
std::string stub_to_preload(const Linkage& linkage) {
  if (!needs_stub(linkage)) return {};
  std::string ours = installed_file(fmt::format("../lib/{}", stub_name));
  for (const std::string& folder : linkage.search_path) {
    const std::string candidate = fmt::format("{}/{}", folder, stub_name);
    std::error_code ignored;
    if (std::filesystem::equivalent(candidate, ours, ignored)) return {};
    if (std::filesystem::exists(candidate, ignored)) break;
  }
  if (ours.find_first_of(" :") != std::string::npos) {
    throw Refusal(status::not_executable,
                  fmt::format("the program would not load {}, and LD_PRELOAD cannot hold a path "
                              "with a space or colon; relink the program with vmpicc",
                              ours));
  }
  return ours;
}

/// Empty if the ranks can be images.
std::string why_native(const std::string& program, const Linkage& linkage) {
  if (linkage.sanitized) return fmt::format("{} is built with a sanitizer", program);
  if (std::string reason = image::why_unsupported(); !reason.empty()) return reason;
  try {
    const std::string reason = image::why_not_an_image(program);
    return reason.empty() ? "" : fmt::format("{}: {}", program, reason);
  } catch (const std::runtime_error& damage) {
    throw Refusal(status::not_executable, damage.what());
  }
}

rlimit stack_limits() {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  return stack;
}

/// Starts a refusal that is due to native mode. `reason` is empty if the user asked for that.
std::string in_native_mode(const std::string& reason) {
  return reason.empty() ? "in native mode" : reason + ", and in native mode";
}

int count_processes(const Options& options, bool native, const std::string& reason) {
  const int processes = options.processes.value_or(std::max<int>(options.hosts.size(), 1));
  const int ranks = options.ranks.value_or(processes);
  require_enough_ranks(ranks, processes);
  const int count = native ? ranks : processes;
  if (options.hosts.empty() && count > most_local_processes) {
    throw Refusal(status::usage,
                  fmt::format("{}vmpirun starts at most {} processes on a host, not {}",
                              native ? in_native_mode(reason) + " each rank is a process; " : "",
                              most_local_processes, count));
  }
  return count;
}

Job hand_over(const Options& options, int tasks, const std::vector<std::string>& words) {
  const std::vector<std::string> command = handover_command(options, tasks, words);
  std::vector<std::string> environment = common_environment();
  std::erase_if(environment, [](auto& entry) { return entry.starts_with("VMPI_HOSTS="); });
  return {Job::Kind::in_place, command.front(), command, environment, stack_limits().rlim_cur};
}

Job plan_images(const HostCommand& command, const std::optional<bootstrap::Invitation>& task) {
  Job job{Job::Kind::images, installed_file("../libexec/vmpi/vmpi-host"), command.to_arguments(),
          common_environment(), std::min(largest_host_stack, stack_limits().rlim_max)};
  job.only_name = "the job process";
  if (utsname host{}; task && task->process && uname(&host) == 0) {
    job.only_name = fmt::format("job process {} on {}", *task->process, host.nodename);
  }
  return job;
}

Job plan_native(const HostCommand& command, const Options& options) {
  if (command.stack_limit > stack_limits().rlim_max) {
    throw Refusal(status::usage, fmt::format("in native mode --stack-size cannot exceed the hard "
                                             "limit of {} (ulimit -Hs)",
                                             format_size(stack_limits().rlim_max)));
  }
  Job job{Job::Kind::native, command.program, options.command, common_environment(),
          command.stack_limit};
  add_preload(job.environment, command.preload);
  set_variable(job.environment, "VMPI_PROVIDER", options.provider);
  set_variable(job.environment, "VMPI_INTERFACE", options.network_interface);
  set_variable(job.environment, "VMPI_BARRIER", name_of(options.barrier));
  job.tag_output = options.tag_output;
  job.only_name = "rank 0";
  return job;
}

/// The user's own options come last, and so win.
void excuse_library_leaks(Job& job) {
  const char* own = std::getenv("LSAN_OPTIONS");
  set_variable(job.environment, "LSAN_OPTIONS",
               fmt::format("suppressions='{}':print_suppressions=0:{}",
                           installed_file("../lib/vmpi/leaks.supp"), own != nullptr ? own : ""));
}

/// Makes the launcher's task the native rank itself.
void become_task(Job& job, const Options& options, const bootstrap::Invitation& task,
                 const std::string& reason) {
  const auto refusal = [&](const std::string& text) {
    return Refusal(status::usage, fmt::format("{} {}", in_native_mode(reason), text));
  };
  if (!task.names_place()) {
    throw refusal("this launcher must start the program itself, without vmpirun");
  }
  const int tasks = *task.process_count;
  if (options.ranks.value_or(tasks) != tasks) {
    throw refusal(fmt::format("each rank is a process, but the launcher started {} for {} ranks",
                              tasks, *options.ranks));
  }
  if (options.tag_output) throw refusal("only the launcher can tag its tasks' output");
  job.kind = Job::Kind::in_place;
  std::ranges::move(rank_environment(*task.process, tasks), std::back_inserter(job.environment));
}

}  // namespace

Job plan_job(const Options& options, const std::vector<std::string>& words,
             const std::optional<bootstrap::Invitation>& task) {
  const std::string program = find_program(options.command.front());
  const Linkage linkage = read_linkage(program);
  refuse_other_mpi(program, linkage);
  const HostCommand command{program, options.stack_size.value_or(stack_limits().rlim_cur),
                            stub_to_preload(linkage), words};
  const std::string reason = options.native ? "" : why_native(program, linkage);
  const bool native = options.native || !reason.empty();

  const int processes = task ? 1 : count_processes(options, native, reason);
  if (!task && !options.hosts.empty()) return hand_over(options, processes, words);
  Job job = native ? plan_native(command, options) : plan_images(command, task);
  job.processes = processes;
  if (linkage.sanitized && (task || processes > 1)) excuse_library_leaks(job);
  if (native && task) become_task(job, options, *task, reason);
  if (!reason.empty() && (!task || task->process == 0)) say(reason + "; running it in native mode");
  return job;
}

}  // namespace vmpi::launcher

#include "launcher/run/plan.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "image/images.hpp"
#include "launcher/host_command.hpp"
#include "launcher/numbers.hpp"
#include "launcher/process.hpp"
#include "launcher/run/executable.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

constexpr std::string_view stub_name = "libmpi_abi.so.1";

/// A larger limit moves the kernel's mappings down into the range kept for slots.
constexpr rlim_t largest_host_stack = rlim_t{8} << 20;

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

/// `reason` is empty if the user asked for native mode.
void announce_native(const Options& options, const std::string& reason) {
  const std::string cause = reason.empty() ? "" : reason + ", and ";
  if (options.ranks > 1) {
    throw Refusal(status::usage, cause + "native mode runs only one rank (-n 1)");
  }
  if (options.tag_output) throw Refusal(status::usage, cause + "native mode has no --tag-output");
  if (!reason.empty()) say(reason + "; running it in native mode");
}

}  // namespace

Job plan_job(const Options& options, const std::vector<std::string>& words) {
  const std::string program = find_program(options.command.front());
  const Linkage linkage = read_linkage(program);
  refuse_other_mpi(program, linkage);
  const std::string preload = stub_to_preload(linkage);

  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  const rlim_t rank_stack = options.stack_size.value_or(stack.rlim_cur);

  const std::string reason = options.native ? "" : why_native(program, linkage);
  if (!options.native && reason.empty()) {
    const HostCommand command{program, rank_stack, preload, words};
    return {.processes = {{.name = "the job process",
                           .path = installed_file("../libexec/vmpi/vmpi-host"),
                           .arguments = command.to_arguments(),
                           .environment = common_environment(),
                           .stack_limit = std::min(largest_host_stack, stack.rlim_max)}}};
  }

  if (rank_stack > stack.rlim_max) {
    throw Refusal(status::usage, fmt::format("in native mode --stack-size cannot exceed the hard "
                                             "limit of {} (ulimit -Hs)",
                                             format_size(stack.rlim_max)));
  }
  announce_native(options, reason);
  std::vector<std::string> environment = common_environment();
  std::ranges::move(rank_environment(0, 1), std::back_inserter(environment));
  add_preload(environment, preload);
  return {.processes = {{"rank 0", program, options.command, environment, rank_stack}},
          .native = true};
}

}  // namespace vmpi::launcher

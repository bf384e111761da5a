#include "launcher/host/reports.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "launcher/backtrace/backtrace.hpp"
#include "launcher/numbers.hpp"
#include "launcher/process.hpp"
#include "launcher/status.hpp"
#include "support/thread_pointer.hpp"

namespace vmpi::launcher {
namespace {

std::string backtrace_of(const image::Crash& crash) {
  const std::string path = installed_file("../../lib/vmpi/libvmpi_backtrace.so");
  void* module = dlopen(path.c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "vmpi_backtrace") : nullptr;
  if (entry == nullptr) return fmt::format("\n  no backtrace: {}", dlerror());
  std::string text;
  reinterpret_cast<decltype(&vmpi_backtrace)>(entry)(
      crash, [&](const char* line) { text += fmt::format("\n  {}", line); });
  return text;
}

/// "MPI_Recv" of "MPI_Recv from rank 1".
std::string call_of(const Wait& wait) { return wait.what.substr(0, wait.what.find(' ')); }

std::string describe_run(const Wait& first, const Wait& last) {
  const std::string who = first.rank == last.rank
                              ? fmt::format("rank {}", first.rank)
                              : fmt::format("ranks {}-{}", first.rank, last.rank);
  return fmt::format("\n  {}: {}", who,
                     first.what.empty() ? "blocked in its own code, outside MPI" : first.what);
}

}  // namespace

bool in_engine(const image::Crash& crash) {
  return crash.registers[dwarf_pc] >= image_address_limit;
}

std::string describe_crash(int rank, const image::Crash& crash) {
  std::string text = fmt::format("rank {} was killed by {}", rank, describe_signal(crash.signal));
  if (crash.stack_overflow) {
    text += fmt::format(": it overflowed its stack of {}; give it more with --stack-size",
                        format_size(crash.stack_size));
  } else if (crash.signal == SIGSEGV || crash.signal == SIGBUS) {
    text += fmt::format(" at address {:#x}", crash.fault_address);
  }
  return text + backtrace_of(crash);
}

std::string describe_waits(const std::vector<Wait>& waits) {
  // The limit is for each MPI function, because the odd one out is usually the culprit.
  constexpr int most_lines_per_call = 16;
  struct Tally {
    int lines = 0;
    std::ptrdiff_t left_out = 0;
  };
  std::map<std::string, Tally> calls;
  std::string text;
  for (auto first = waits.begin(); first != waits.end();) {
    auto end = first + 1;
    while (end != waits.end() && end->rank == end[-1].rank + 1 && end->what == first->what) ++end;
    Tally& tally = calls[call_of(*first)];
    if (++tally.lines <= most_lines_per_call) {
      text += describe_run(*first, end[-1]);
    } else {
      tally.left_out += end - first;
    }
    first = end;
  }
  for (const auto& [call, tally] : calls) {
    if (tally.left_out == 0) continue;
    text += fmt::format("\n  and {} more {}", tally.left_out,
                        call.empty() ? "outside MPI" : "in " + call);
  }
  return text;
}

}  // namespace vmpi::launcher

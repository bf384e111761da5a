#include "launcher/host/crashes.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <csignal>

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
  if (crash.met_by) {
    text += fmt::format(", in its memory, which this MPI call of rank {} used:", *crash.met_by);
  }
  return text + backtrace_of(crash);
}

}  // namespace vmpi::launcher

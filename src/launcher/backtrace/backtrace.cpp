#include "launcher/backtrace/backtrace.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>
#include <utility>

namespace vmpi::launcher {
namespace {

constexpr std::size_t most_frames = 40;

/// Recursion is folded into one line, but a runaway one has too many frames to visit.
constexpr int deepest_recursion = 1000;

struct Frame {
  Dwarf_Addr address = 0;
  int repeats = 1;
};

class Unwinder {
 public:
  Unwinder(Dwfl* modules, const image::Crash& crash)
      : modules_(modules), registers_(crash.registers) {}
  ~Unwinder() { close(memory_); }
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  std::vector<Frame> unwind() {
    // After a call through a bad pointer there is no unwind table, but the caller is on the stack.
    if (dwfl_addrmodule(modules_, registers_[dwarf_pc]) == nullptr) {
      frames_.push_back({registers_[dwarf_pc]});
      if (!read(modules_, registers_[dwarf_sp], &registers_[dwarf_pc], this)) return frames_;
      registers_[dwarf_sp] += sizeof(Dwarf_Word);
      --registers_[dwarf_pc];
    }
    static constexpr Dwfl_Thread_Callbacks callbacks{next_thread,   nullptr, read,
                                                     set_registers, nullptr, nullptr};
    if (dwfl_attach_state(modules_, nullptr, thread_id, &callbacks, this)) {
      dwfl_getthread_frames(modules_, thread_id, visit, this);
    }
    return frames_;
  }

 private:
  static constexpr pid_t thread_id = 1;

  static pid_t next_thread(Dwfl* /*modules*/, void* self, void** thread) {
    return std::exchange(*thread, self) == nullptr ? thread_id : 0;
  }

  static bool read(Dwfl* /*modules*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
    return pread(static_cast<Unwinder*>(self)->memory_, word, sizeof *word,
                 static_cast<off_t>(address)) == sizeof *word;
  }

  static bool set_registers(Dwfl_Thread* thread, void* self) {
    const auto& registers = static_cast<Unwinder*>(self)->registers_;
    return dwfl_thread_state_registers(thread, 0, registers.size(), registers.data());
  }

  static int visit(Dwfl_Frame* frame, void* self) {
    std::vector<Frame>& frames = static_cast<Unwinder*>(self)->frames_;
    Dwarf_Addr address = 0;
    bool interrupted = false;
    if (!dwfl_frame_pc(frame, &address, &interrupted)) return DWARF_CB_ABORT;
    if (!interrupted) --address;  // from the return address back into the call
    if (!frames.empty() && frames.back().address == address) {
      return ++frames.back().repeats < deepest_recursion ? DWARF_CB_OK : DWARF_CB_ABORT;
    }
    frames.push_back({address});
    return frames.size() < most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  Dwfl* modules_;
  decltype(image::Crash::registers) registers_;
  // Through this file, a smashed stack gives an error instead of a second crash.
  int memory_ = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  std::vector<Frame> frames_;
};

void report_module(Dwfl* modules, const std::filesystem::path& path, Dwarf_Addr base) {
  dwfl_report_elf(modules, path.filename().c_str(), path.c_str(), -1, base, true);
}

/// The rank's files, and the engine's, which MPI calls run on the rank's stack.
void report_modules(Dwfl* modules, const image::Crash& crash) {
  std::set<std::string> seen;
  for (const image::MappedFile& file : crash.files) {
    if (file.offset == 0 && seen.insert(file.path).second) {
      report_module(modules, file.path, file.begin);
    }
  }
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        std::error_code ignored;
        const char* name = *info->dlpi_name != '\0' ? info->dlpi_name : "/proc/self/exe";
        report_module(static_cast<Dwfl*>(list), std::filesystem::canonical(name, ignored),
                      info->dlpi_addr);
        return 0;
      },
      modules);
  dwfl_report_end(modules, nullptr, nullptr);
}

std::string demangle(std::string_view versioned) {
  std::string symbol(versioned.substr(0, versioned.find('@')));
  // Without the prefix, a C function named `f` would come out as "float".
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : symbol;
}

/// The function and source line; failing that, the file and offset that addr2line takes.
std::string describe(Dwfl* modules, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(modules, address);
  if (module == nullptr) return fmt::format("{:#x}", address);
  const char* symbol = dwfl_module_addrname(module, address);
  const std::string function = symbol != nullptr ? demangle(symbol) : "??";

  int line = 0;
  if (const char* source = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line,
                                         nullptr, nullptr, nullptr)) {
    return fmt::format("{} at {}:{}", function, source, line);
  }
  Dwarf_Addr base = 0;
  const char* file =
      dwfl_module_info(module, nullptr, &base, nullptr, nullptr, nullptr, nullptr, nullptr);
  return fmt::format("{} in {}+{:#x}", function, file, address - base);
}

}  // namespace

void vmpi_backtrace(const image::Crash& crash, const std::function<void(const char*)>& print) {
  // The standard search for debugging information would also ask debuginfod servers.
  static constexpr Dwfl_Callbacks callbacks{nullptr, dwfl_build_id_find_debuginfo, nullptr,
                                            nullptr};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> modules(dwfl_begin(&callbacks), &dwfl_end);
  if (!modules) return;
  report_modules(modules.get(), crash);

  int depth = 0;
  for (const Frame& frame : Unwinder(modules.get(), crash).unwind()) {
    std::string line = fmt::format("#{} {}", depth, describe(modules.get(), frame.address));
    if (frame.repeats > 1) {
      line += fmt::format(" ({} times{})", frame.repeats,
                          frame.repeats == deepest_recursion ? " or more" : "");
    }
    print(line.c_str());
    depth += frame.repeats;
  }
}

}  // namespace vmpi::launcher

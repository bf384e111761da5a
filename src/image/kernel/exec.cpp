#include "image/kernel/exec.hpp"

#include <fmt/core.h>

namespace vmpi::image {

Surroundings surroundings_of(const Process& process, const Strings& environment) {
  return {environment, process.gate, process.limit(RLIMIT_STACK).rlim_cur,
          process.job.slots.shared_page()};
}

void forget_program(Thread& thread) {
  Process& process = thread.process;
  const std::lock_guard lock(process.mutex);
  for (SignalAction& action : process.actions) {
    action = {action.handler == SignalAction::ignore ? action.handler : SignalAction::by_default};
  }
  process.timers.remove_posix_timers();
  process.survivor = nullptr;
  thread.id = process.id;
  thread.signals.alternate_stack = {nullptr, SS_DISABLE, 0};
  thread.clear_id_at = thread.robust_list = 0;
}

bool replace_image(Thread& thread, const Executable& executable, const Strings& environment) {
  Process& process = thread.process;
  Loaded loaded;
  try {
    process.memory.clear();
    loaded = load(process.memory, executable, surroundings_of(process, environment));
  } catch (const CallError& error) {
    process.notice(fmt::format("cannot load {}: {}", executable.name, error.explanation()));
    return false;
  }
  Registers& registers = thread.registers;
  registers.general = {};
  registers.reset_extended();
  registers.thread_pointer = 0;
  registers[REG_RIP] = loaded.entry;
  registers[REG_RSP] = loaded.stack_pointer;

  const std::lock_guard lock(process.mutex);
  thread.name = {};
  executable.name.copy(thread.name.data(), thread.name.size() - 1, executable.name.rfind('/') + 1);
  process.loaded = std::move(loaded);
  return true;
}

}  // namespace vmpi::image

#include "image/calls/serve.hpp"

#include <new>

#include "image/calls/table.hpp"

namespace vmpi::image {
namespace {

long attempt(Thread& thread) {
  const Row& row = row_for(thread.registers[REG_RAX]);
  try {
    return row.handler(thread, row);
  } catch (const CallError& error) {
    if (!error.reason.empty()) thread.process.notice(error.reason);
    return -error.number;
  } catch (const std::bad_alloc&) {
    return -ENOMEM;
  }
}

}  // namespace

void serve_call(Thread& thread) {
  Registers& registers = thread.registers;
  long result = 0;
  while ((result = attempt(thread)) == must_wait) {
    // While the call waits, the registers say that it is yet to be made.
    const std::uint64_t next_instruction = registers[REG_RIP];
    registers.rewind_call();
    thread.fiber->park_until(thread.wait.deadline.value_or(Time::max()));
    registers[REG_RIP] = next_instruction;
    thread.clear_watches();
  }
  thread.end_wait();
  if (thread.signals.saved && result != -EINTR) {
    set_blocked(thread, *std::exchange(thread.signals.saved, std::nullopt));
  }
  if (result == must_restart) return registers.rewind_call();
  registers[REG_RAX] = result;
}

}  // namespace vmpi::image

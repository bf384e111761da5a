// Calls that go to the real kernel once their arguments are translated.
#include <fcntl.h>

#include "image/calls/row.hpp"
#include "image/kernel/paths.hpp"
#include "image/machine/user.hpp"

namespace vmpi::image {
namespace {

void translate_descriptor(Process& process, HostCall& call, std::uint64_t& argument, bool is_sink) {
  const File file = process.descriptors.at(static_cast<int>(argument));
  require(!is_sink || !file->stream, EINVAL);
  argument = file->host.get();
  call.held.push_back(file);
}

// `directory` is null for a call that takes none.
void translate_path(Process& process, HostCall& call, std::uint64_t* directory,
                    std::uint64_t& path) {
  const int from = directory != nullptr ? static_cast<int>(*directory) : AT_FDCWD;
  const auto resolved =
      std::make_shared<HostPath>(resolve_path(process, from, path != 0 ? read_path(path) : ""));
  if (directory != nullptr) {
    *directory = resolved->directory;
  } else {
    resolved->text = resolved->standalone();
  }
  if (path != 0) path = as_word(resolved->text.c_str());
  call.held.push_back(resolved);
}

HostCall translate(Thread& thread, const Row& row) {
  Process& process = thread.process;
  HostCall call{row.number, thread.registers.call_arguments()};
  Arguments& arguments = call.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    switch (row.uses[i]) {
      case Use::any:
      case Use::directory: break;
      case Use::fd:
      case Use::sink:
        translate_descriptor(process, call, arguments[i], row.uses[i] == Use::sink);
        break;
      case Use::path: {
        const bool relative = i > 0 && row.uses[i - 1] == Use::directory;
        translate_path(process, call, relative ? &arguments[i - 1] : nullptr, arguments[i]);
        break;
      }
      case Use::pid:
        if (Job::is_virtual_id(static_cast<int>(arguments[i]))) arguments[i] = 0;
        break;
      case Use::pages:
        require(
            arguments.at(i + 1) == 0 || process.memory.slot().holds(arguments[i], arguments[i + 1]),
            ENOMEM);
        break;
    }
  }
  return call;
}

}  // namespace

long pass_call(Thread& thread, const Row& row) {
  if ((row.traits & slow) != 0) {
    const Restart restart = (row.traits & no_restart) != 0 ? Restart::never : Restart::if_asked;
    if (thread.wait.offload) return thread.offloaded_result(restart);
    return thread.offload(translate(thread, row), restart);
  }
  const HostCall call = translate(thread, row);
  std::optional<UmaskScope> umask;
  if ((row.traits & creates) != 0) umask.emplace(thread.process);
  const long result = host_call(call.number, call.arguments);
  return (row.traits & opens) != 0 ? thread.process.adopt_descriptor(result) : result;
}

}  // namespace vmpi::image

// vmpirun: checks the command line and the program, then supervises the job's processes.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "bootstrap/invitation.hpp"
#include "launcher/job/roster.hpp"
#include "launcher/options.hpp"
#include "launcher/run/plan.hpp"
#include "launcher/run/supervisor.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

using bootstrap::Invitation;

/// Otherwise the next file opened would become a standard stream, and get the ranks' output.
void fill_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

/// The invitation, if another launcher started this vmpirun as one of several tasks.
std::optional<Invitation> find_task() {
  const std::optional<Invitation> invitation = bootstrap::find_invitation();
  if (!invitation) {
    bootstrap::refuse_silent_launcher();
  } else if (invitation->protocol == Invitation::Protocol::vmpirun ||
             invitation->process_count == 1) {
    withdraw(*invitation);
    return {};
  }
  return invitation;
}

/// The other tasks would wait for this one for ever, so they must hear of the refusal.
int refuse_as_task(const Invitation& task, const std::exception& reason) {
  const std::unique_ptr<bootstrap::ProcessManager> manager = accept(task);
  try {
    take_step(*manager, [&]() -> std::string { throw std::runtime_error(reason.what()); });
  } catch (const std::runtime_error& shared) {
    refuse_together(*manager, shared);
  }
  return status_for(reason);
}

int run(const std::vector<std::string>& words) {
  const std::optional<Invitation> task = find_task();
  Job job;
  try {
    const Options options = parse_options(words);
    if (!options.answer.empty()) return std::fputs(options.answer.c_str(), stdout) < 0 ? 1 : 0;
    job = plan_job(options, words, task);
  } catch (const std::exception& reason) {
    return task ? refuse_as_task(*task, reason) : refuse(reason);
  }
  return supervise(job);
}

}  // namespace
}  // namespace vmpi::launcher

int main(int argc, char** argv) {
  using namespace vmpi::launcher;
  try {
    fill_closed_standard_streams();
    return run({argv + 1, argv + argc});
  } catch (const std::exception& reason) {
    return refuse(reason);
  }
}

#include "launcher/run/descendants.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <vector>

#include "launcher/numbers.hpp"

namespace vmpi::launcher {
namespace {

/// With P_ALL, whether this process has any child.
bool is_child(idtype_t kind, pid_t process) {
  siginfo_t info;
  return waitid(kind, process, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/// A child keeps its id until it is reaped, so this cannot hit a stranger.
std::vector<pid_t> kill_children() {
  std::vector<pid_t> killed;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::optional<int> process = parse_count(entry.path().filename().native());
    if (process && is_child(P_PID, *process) && kill(*process, SIGKILL) == 0) {
      killed.push_back(*process);
    }
  }
  return killed;
}

}  // namespace

std::vector<pid_t> kill_descendants() {
  std::vector<pid_t> all;
  // Each generation's death makes the next one our children.
  while (is_child(P_ALL, 0)) {
    const std::vector<pid_t> killed = kill_children();
    if (killed.empty()) break;  // those left belong to another user
    for (const pid_t child : killed) waitpid(child, nullptr, __WALL);
    all.insert(all.end(), killed.begin(), killed.end());
  }
  return all;
}

}  // namespace vmpi::launcher

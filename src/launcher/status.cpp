#include "launcher/status.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace vmpi::launcher {

std::string message(std::string_view text) { return fmt::format("{}: {}\n", speaker, text); }

void say(std::string_view text) { std::fputs(message(text).c_str(), stderr); }

int status_for(const std::exception& reason) {
  const auto* refusal = dynamic_cast<const Refusal*>(&reason);
  return refusal != nullptr ? refusal->status() : status::failure;
}

int refuse(const std::exception& reason) {
  say(reason.what());
  return status_for(reason);
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown;
  for (const char letter : text.substr(0, longest)) {
    const bool printable = letter >= ' ' && letter <= '~';
    shown += printable ? std::string(1, letter)
                       : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::string describe_signal(int signal) {
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("signal {}", signal);
  return fmt::format("SIG{} ({})", name, sigdescr_np(signal));
}

std::string describe_death(std::string_view who, int signal) {
  // Whoever pressed Ctrl-C or closed the pipe knows, and shells say nothing either.
  if (signal == SIGINT || signal == SIGPIPE) return {};
  return fmt::format("{} was killed by {}{}", who, describe_signal(signal),
                     signal == SIGKILL ? "; the machine or cgroup may be out of memory" : "");
}

std::string describe_errno(int error) { return std::generic_category().message(error); }

}  // namespace vmpi::launcher

#include "launcher/host_command.hpp"

#include "launcher/status.hpp"

namespace vmpi::launcher {

std::vector<std::string> HostCommand::to_arguments() const {
  std::vector<std::string> arguments{"vmpi-host", program, std::to_string(stack_limit), preload};
  arguments.insert(arguments.end(), words.begin(), words.end());
  return arguments;
}

HostCommand HostCommand::from_arguments(const std::vector<std::string>& arguments) {
  constexpr int first_word = 4;
  if (arguments.size() <= first_word) {
    throw Refusal(status::usage, "vmpi-host is for vmpirun to start");
  }
  return {.program = arguments[1],
          .stack_limit = std::stoull(arguments[2]),
          .preload = arguments[3],
          .words = {arguments.begin() + first_word, arguments.end()}};
}

void set_variable(std::vector<std::string>& environment, const std::string& name,
                  const std::string& value) {
  if (value.empty()) return;
  std::erase_if(environment,
                [&](const std::string& entry) { return entry.starts_with(name + '='); });
  environment.push_back(name + '=' + value);
}

void add_preload(std::vector<std::string>& environment, const std::string& library) {
  if (library.empty()) return;
  const std::string name = "LD_PRELOAD=";
  for (std::string& entry : environment) {
    if (entry.starts_with(name)) {
      entry += ':' + library;
      return;
    }
  }
  environment.push_back(name + library);
}

}  // namespace vmpi::launcher

// vmpirun: checks the command line and the program, then supervises the job's processes.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "launcher/options.hpp"
#include "launcher/run/plan.hpp"
#include "launcher/run/supervisor.hpp"
#include "launcher/status.hpp"

namespace {

/// Otherwise the next file opened would become a standard stream, and get the ranks' output.
void fill_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace vmpi::launcher;
  try {
    fill_closed_standard_streams();
    const std::vector<std::string> words(argv + 1, argv + argc);
    const Options options = parse_options(words);
    if (options.answer.empty()) return supervise(plan_job(options, words));
    std::fputs(options.answer.c_str(), stdout);
    return 0;
  } catch (const std::exception& reason) {
    return refuse(reason);
  }
}

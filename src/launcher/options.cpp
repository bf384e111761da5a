#include "launcher/options.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>

#include "launcher/numbers.hpp"
#include "launcher/status.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {
namespace {

constexpr int most_ranks = 1 << 20;
constexpr std::uint64_t least_stack = std::uint64_t{64} << 10;

/// Thrown by a setting's reader, with what it would have taken.
struct Expected {
  std::string what;
};

int read_count(const std::string& text, int most) {
  const std::optional<int> count = parse_count(text);
  if (!count || *count < 1 || *count > most) {
    throw Expected{fmt::format("a whole number from 1 to {}", most)};
  }
  return *count;
}

std::uint64_t read_stack_size(const std::string& text) {
  if (text == "unlimited") return RLIM_INFINITY;
  const std::optional<std::uint64_t> size = parse_size(text);
  if (!size || *size < least_stack) {
    throw Expected{fmt::format("a size from {} up, such as 64M, or unlimited",  //
                               format_size(least_stack))};
  }
  return *size;
}

bool read_balancer(const std::string& text) {
  if (text != "auto" && text != "none") throw Expected{"auto or none"};
  return text == "auto";
}

BarrierMethod read_barrier(const std::string& text) {
  const std::optional<BarrierMethod> method = find_barrier_method(text);
  if (!method) throw Expected{barrier_method_choices};
  return *method;
}

/// The names go to another launcher, to which none may look like an option, a file or a count.
std::vector<std::string> read_hosts(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  };
  std::vector<std::string> hosts;
  for (std::size_t start = 0; start <= text.size(); start += hosts.back().size() + 1) {
    const std::string& host = hosts.emplace_back(text.substr(start, text.find(',', start) - start));
    if (host.empty() || host.starts_with('-') || !std::ranges::all_of(host, is_plain)) {
      throw Expected{"host names with commas between them"};
    }
  }
  return hosts;
}

/// "--stack-size" has VMPI_STACK_SIZE.
std::string variable_of(const CLI::Option& option) {
  std::string name = "VMPI_" + option.get_lnames().front();
  std::ranges::transform(name, name.begin(),
                         [](unsigned char c) { return c == '-' ? '_' : std::toupper(c); });
  return name;
}

void add_flag(CLI::App& app, const std::string& name, const std::string& help, bool& flag) {
  CLI::Option* option = app.add_flag(name, flag, help);
  option->envname(variable_of(*option));
}

void add_value(CLI::App& app, const std::string& names, const std::string& placeholder,
               const std::string& help, const std::function<void(const std::string&)>& read) {
  CLI::Option* option = app.add_option(names, help);
  option->type_name(placeholder)->envname(variable_of(*option))->take_last();
  option->each([=](const std::string& text) {
    try {
      read(text);
    } catch (const Expected& expected) {
      throw Refusal(status::usage,
                    fmt::format("{} ({}) takes {}, not {}", names.substr(0, names.find(',')),
                                option->get_envname(), expected.what, quote(text)));
    }
  });
}

void declare_settings(CLI::App& app, Options& options) {
  using Text = const std::string&;
  add_value(app, "-n,--ranks", "RANKS", "Ranks to run; also -np. Default: one for each process",
            [&](Text text) { options.ranks = read_count(text, most_ranks); });
  add_value(app, "--workers", "W", "Threads that run ranks, in each process. Default: its cores",
            [&](Text text) { options.workers = read_count(text, Layout::max_workers); });
  add_value(app, "--processes", "P", "Processes in the whole job. Default: one on each host",
            [&](Text text) { options.processes = read_count(text, most_ranks); });
  add_value(app, "--hosts", "A,B", "Have srun or another MPI's launcher start the job there",
            [&](Text text) { options.hosts = read_hosts(text); });
  add_value(app, "--provider", "NAME",
            "The libfabric provider between processes, such as tcp. Default: the best",
            [&](Text text) { options.provider = text; });
  add_value(app, "--interface", "NAME",
            "The network interface or address between hosts. Default: the provider's choice",
            [&](Text text) { options.network_interface = text; });
  add_value(app, "--barrier", "METHOD",
            fmt::format("How processes join in a barrier: {}. Default: {}", barrier_method_choices,
                        name_of(default_barrier_method)),
            [&](Text text) { options.barrier = read_barrier(text); });
  add_value(app, "--balancer", "auto|none",
            "Whether idle workers take ranks from busy ones. Default: auto",
            [&](Text text) { options.balance = read_balancer(text); });
  add_value(app, "--mapping", "block|cyclic|FILE",
            "The worker that each rank starts on. Default: block",
            [&](Text text) { options.mapping = text; });
  add_value(app, "--stack-size", "SIZE",
            "Each rank's stack, such as 64M, or unlimited. Default: ulimit -s",
            [&](Text text) { options.stack_size = read_stack_size(text); });
  add_flag(app, "--tag-output", "Start each line of output with its rank", options.tag_output);
  add_flag(app, "--native", "Run each rank as a plain process, for gdb or valgrind",
           options.native);
}

/// CLI11 would read -np as -n with the value "p", and other launchers' -npernode likewise.
std::string respell(const std::string& word) {
  if (word == "-np") return "-n";
  const bool is_long =
      word.size() > 2 && word[0] == '-' && std::isalpha(word[1]) != 0 && std::isalpha(word[2]) != 0;
  return is_long ? '-' + word : word;
}

/// What follows the options in `words`, given CLI11's leftovers.
std::vector<std::string> command_in(const std::vector<std::string>& words,
                                    const std::vector<std::string>& leftovers) {
  auto length = std::ssize(leftovers);
  if (length > 0 && leftovers.front() == "--") {
    --length;
  } else if (length > 0 && leftovers.front().starts_with('-')) {
    const auto found = std::ranges::find(words, leftovers.front(), respell);
    const std::string& typed = found != words.end() ? *found : leftovers.front();
    throw Refusal(status::usage,
                  fmt::format("unknown option {}; see vmpirun --help", quote(typed)));
  }
  if (length == 0) throw Refusal(status::usage, "no program to run; see vmpirun --help");

  std::vector<std::string> command(words.end() - length, words.end());
  const auto starts_another = [](const std::string& word, const std::string& next) {
    return word == ":" && (next == "-n" || next == "-np");
  };
  if (std::ranges::adjacent_find(command, starts_another) != command.end()) {
    throw Refusal(status::usage, "a job runs one program: ': -n' is not supported");
  }
  return command;
}

class Help : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: vmpirun -n RANKS [options] PROGRAM [ARGS]\n";
  }
};

}  // namespace

Options parse_options(const std::vector<std::string>& words) {
  Options options;
  CLI::App app("Runs an MPI program as virtual ranks.", "vmpirun");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", "vmpirun (vmpi) " VMPI_VERSION);
  app.prefix_command();
  declare_settings(app, options);

  // CLI11 takes the words last first.
  std::vector<std::string> reversed(words.rbegin(), words.rend());
  std::ranges::transform(reversed, reversed.begin(), respell);
  try {
    app.parse(reversed);
    options.command = command_in(words, app.remaining());
  } catch (const CLI::CallForHelp&) {
    options.answer = app.help();
  } catch (const CLI::CallForVersion& version) {
    options.answer = fmt::format("{}\n", version.what());
  } catch (const CLI::ParseError& error) {
    throw Refusal(status::usage, error.what());
  }
  return options;
}

}  // namespace vmpi::launcher

#include "launcher/job/waits.hpp"

#include <fmt/core.h>

#include <map>

namespace vmpi::launcher {
namespace {

/// "MPI_Recv" of "MPI_Recv from rank 1".
std::string call_of(const Wait& wait) { return wait.what.substr(0, wait.what.find(' ')); }

std::string describe_run(const Wait& first, const Wait& last) {
  const std::string who = first.rank == last.rank
                              ? fmt::format("rank {}", first.rank)
                              : fmt::format("ranks {}-{}", first.rank, last.rank);
  return fmt::format("\n  {}: {}", who,
                     first.what.empty() ? "blocked in its own code, outside MPI" : first.what);
}

}  // namespace

std::string describe_waits(const std::vector<Wait>& waits) {
  // The limit is for each MPI function, because the odd one out is usually the culprit.
  constexpr int most_lines_per_call = 16;
  struct Tally {
    int lines = 0;
    std::ptrdiff_t left_out = 0;
  };
  std::map<std::string, Tally> calls;
  std::string text;
  for (auto first = waits.begin(); first != waits.end();) {
    auto end = first + 1;
    while (end != waits.end() && end->rank == end[-1].rank + 1 && end->what == first->what) ++end;
    Tally& tally = calls[call_of(*first)];
    if (++tally.lines <= most_lines_per_call) {
      text += describe_run(*first, end[-1]);
    } else {
      tally.left_out += end - first;
    }
    first = end;
  }
  for (const auto& [call, tally] : calls) {
    if (tally.left_out == 0) continue;
    text += fmt::format("\n  and {} more {}", tally.left_out,
                        call.empty() ? "outside MPI" : "in " + call);
  }
  return text;
}

}  // namespace vmpi::launcher

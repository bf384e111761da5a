#include "launcher/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "launcher/mapping.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

using Places = std::vector<Place>;

/// Each process gets a run of ranks in proportion to its workers.
Places in_blocks(int ranks, const std::vector<int>& workers) {
  const int processes = std::ssize(workers);
  const std::int64_t total = std::reduce(workers.begin(), workers.end());
  Places places;
  std::int64_t so_far = 0;
  for (int process = 0; process < processes; ++process) {
    so_far += workers[process];
    const int begin = std::ssize(places);
    const int end = std::clamp<int>((ranks * so_far + total - 1) / total, begin + 1,
                                    ranks - (processes - 1 - process));
    for (const int worker : Layout::blocks(end - begin, workers[process]).worker_of) {
      places.push_back({process, worker});
    }
  }
  return places;
}

Places in_cycles(int ranks, const std::vector<int>& workers) {
  const int processes = std::ssize(workers);
  Places places;
  for (int rank = 0; rank < ranks; ++rank) {
    places.push_back({rank % processes, rank / processes % workers[rank % processes]});
  }
  return places;
}

/// A file numbers the workers through the whole job, those of process 0 first.
Places from_file(const std::string& path, int ranks, const std::vector<int>& workers) {
  Places numbered;
  for (int process = 0; process < std::ssize(workers); ++process) {
    for (int worker = 0; worker < workers[process]; ++worker) numbered.push_back({process, worker});
  }
  Places places;
  std::vector<bool> used(workers.size());
  for (const int number : read_mapping(path, ranks, std::ssize(numbered))) {
    places.push_back(numbered[number]);
    used[places.back().process] = true;
  }
  if (const auto idle = std::find(used.begin(), used.end(), false); idle != used.end()) {
    throw Refusal(status::usage,
                  fmt::format("{} gives process {} no rank", path, idle - used.begin()));
  }
  return places;
}

}  // namespace

void require_enough_ranks(int ranks, int processes) {
  if (ranks >= processes) return;
  throw Refusal(status::usage,
                fmt::format("{} processes need at least as many ranks, not {}", processes, ranks));
}

Layout place_ranks(const std::string& mapping, int ranks, const std::vector<int>& workers,
                   int process) {
  require_enough_ranks(ranks, std::ssize(workers));
  const Places places = mapping == "block"    ? in_blocks(ranks, workers)
                        : mapping == "cyclic" ? in_cycles(ranks, workers)
                                              : from_file(mapping, ranks, workers);
  Layout layout{.workers = workers[process], .worker_of = {}, .process = process};
  for (const Place& place : places) {
    layout.worker_of.push_back(place.worker);
    if (workers.size() > 1) layout.process_of.push_back(place.process);
  }
  return layout;
}

}  // namespace vmpi::launcher

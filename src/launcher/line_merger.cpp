#include "launcher/line_merger.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vmpi::launcher {
namespace {

/// The only rank that reads standard input, and so the only one whose prompts cannot wait.
constexpr int reader = 0;

/// stdio writes whole blocks when its buffer overflows, wherever in a line that falls. The rest of
/// such a line may be long in coming, and the program did not ask for its start to be shown.
bool is_buffer_overflow(std::string_view bytes) { return bytes.size() % 4096 == 0; }

}  // namespace

void LineMerger::write(int rank, std::string_view bytes, Time now) {
  if (bytes.empty()) return;
  const std::string_view lines = bytes.substr(0, bytes.rfind('\n') + 1);
  const std::string_view rest = bytes.substr(lines.size());

  if (!lines.empty()) {
    if (auto start = unfinished_.extract(rank)) {
      submit(rank, start.mapped().text.append(lines), now);
    } else {
      submit(rank, lines, now);
    }
  }
  if (rest.empty()) return;
  if (floor_ == rank) {
    submit(rank, rest, now);
    return;
  }
  Unfinished& line = unfinished_[rank];
  line.text += rest;
  if (!is_buffer_overflow(bytes)) line.due = std::min(line.due, now + prompt_delay);
  if (line.text.size() >= long_line) {
    line.due = std::min(line.due, now);
    if (line.text.size() > most_waiting) show_waiting();
    if (floor_ == nobody) submit_unfinished(rank, now);
  }
}

void LineMerger::end(int rank, Time now) {
  if (unfinished_.contains(rank)) submit_unfinished(rank, now);
  if (floor_ == rank) show_waiting();
}

std::optional<Time> LineMerger::deadline() const {
  Time first = Time::max();
  if (floor_ == nobody) {
    for (const auto& [rank, line] : unfinished_) first = std::min(first, line.due);
  } else {
    if (!waiting_.empty()) first = waiting_.front().since;
    if (unfinished_.contains(reader)) first = std::min(first, unfinished_.at(reader).due);
    if (first != Time::max()) first = floor_deadline(first);
  }
  if (first == Time::max()) return {};
  return first;
}

void LineMerger::advance(Time now) {
  if (deadline().value_or(Time::max()) > now) return;
  show_waiting();
  const auto due =
      std::ranges::find_if(unfinished_, [&](const auto& entry) { return entry.second.due <= now; });
  if (due != unfinished_.end()) submit_unfinished(due->first, now);
}

void LineMerger::flush() {
  show_waiting();
  for (const auto& [rank, line] : unfinished_) show(rank, line.text);
  unfinished_.clear();
}

void LineMerger::interject(std::string_view lines) {
  show_waiting();
  show(nobody, lines);
}

/// Shows the text, or queues it if another rank has the floor.
void LineMerger::submit(int rank, std::string_view text, Time now) {
  if (floor_ != nobody && floor_ != rank) {
    waiting_.push_back({rank, std::string(text), now});
    waiting_bytes_ += text.size();
    if (waiting_bytes_ > most_waiting) show_waiting();
    return;
  }
  show(rank, text);
  if (text.ends_with('\n')) {
    show_waiting();
  } else {
    floor_ = rank;
    floor_used_ = now;
  }
}

void LineMerger::submit_unfinished(int rank, Time now) {
  submit(rank, unfinished_.extract(rank).mapped().text, now);
}

void LineMerger::show(int rank, std::string_view text) {
  bool at_line_start = open_line_ == nobody;
  if (!at_line_start && open_line_ != rank) {
    output_("\n");
    at_line_start = true;
  }
  open_line_ = text.ends_with('\n') ? nobody : rank;
  if (!tag_ || rank == nobody) {
    output_(text);
    return;
  }
  const std::string tag = fmt::format("[{}] ", rank);
  std::string tagged;
  for (const char letter : text) {
    if (at_line_start) tagged += tag;
    tagged += letter;
    at_line_start = letter == '\n';
  }
  output_(tagged);
}

/// Also takes the floor from whoever has it.
void LineMerger::show_waiting() {
  floor_ = nobody;
  for (const Waiting& entry : waiting_) show(entry.rank, entry.text);
  waiting_.clear();
  waiting_bytes_ = 0;
}

Time LineMerger::floor_deadline(Time wanted_since) const {
  return std::clamp(floor_used_ + longest_silence, wanted_since, wanted_since + longest_wait);
}

}  // namespace vmpi::launcher

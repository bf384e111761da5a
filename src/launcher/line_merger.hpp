#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/clock.hpp"

namespace vmpi::launcher {

/// Merges what ranks write to one file, so that no line holds the text of two ranks.
///
/// Whole lines pass at once. An unfinished one is kept until it is finished, or looks like a
/// prompt, or grows long. It is then shown, and its rank *has the floor*: other ranks' lines wait
/// for it to finish. If they wait too long they start on a fresh line. That newline and the tags
/// are the only bytes ever added.
class LineMerger {
 public:
  /// A line that stays unfinished for this long is shown.
  static constexpr std::chrono::milliseconds prompt_delay{50};
  /// So is one of this length.
  static constexpr std::size_t long_line = std::size_t{64} << 10;
  /// A rank loses the floor when others wait and it has been silent for this long,
  static constexpr std::chrono::seconds longest_silence{1};
  /// or they have waited for this long, or with this much text.
  static constexpr std::chrono::seconds longest_wait{5};
  static constexpr std::size_t most_waiting = std::size_t{64} << 20;

  using Output = std::function<void(std::string_view)>;

  LineMerger(Output output, bool tag) : output_(std::move(output)), tag_(tag) {}

  void write(int rank, std::string_view bytes, Time now);

  /// The rank's last line will not be finished, so nothing need wait for that.
  void end(int rank, Time now);

  /// When `advance` may next have something to show.
  [[nodiscard]] std::optional<Time> deadline() const;
  void advance(Time now);

  /// Shows all that is kept.
  void flush();

  /// Shows whole lines that come from no rank, after all that was waiting.
  void interject(std::string_view lines);

 private:
  static constexpr int nobody = -1;

  struct Unfinished {
    std::string text;
    Time due = Time::max();
  };
  struct Waiting {
    int rank;
    std::string text;
    Time since;
  };

  void submit(int rank, std::string_view text, Time now);
  void submit_unfinished(int rank, Time now);
  void show(int rank, std::string_view text);
  void show_waiting();
  [[nodiscard]] Time floor_deadline(Time wanted_since) const;

  Output output_;
  bool tag_;
  std::map<int, Unfinished> unfinished_;
  std::deque<Waiting> waiting_;
  std::size_t waiting_bytes_ = 0;
  int floor_ = nobody;
  Time floor_used_;
  int open_line_ = nobody;  // whose unfinished line the output ends with
};

}  // namespace vmpi::launcher

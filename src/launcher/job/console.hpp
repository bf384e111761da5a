#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "launcher/line_merger.hpp"

namespace vmpi::launcher {

/// This process's standard output and error, shared by the job's ranks. Any thread may use it.
/// It writes on the caller's thread, so a slow reader holds the job back and loses nothing.
class Console {
 public:
  explicit Console(bool tag_output);

  void write(int rank, bool error_stream, std::string_view bytes);
  void stream_ended(int rank, bool error_stream);
  void rank_ended(int rank);

  /// Whether output and error are the same file, in which their order matters.
  [[nodiscard]] bool streams_are_one() const { return files_.size() == 1; }

  /// Writes a message of vmpirun's own.
  void say(std::string_view text);

  /// Shows unfinished lines as they fall due. Needs a thread of its own.
  [[noreturn]] void keep_time();

  /// Writes all that is kept, then the message `last_words` if there is one. Any later use blocks.
  /// Returns the exit status, which output that could not be written turns into a failure.
  int close(int exit_status, std::string_view last_words);

  /// Called once for each stream whose reader has gone. Must not use the console.
  std::function<void()> on_broken_pipe;

 private:
  struct File {
    LineMerger lines;
    int error = 0;  // the errno that stopped writing
  };

  void put(int descriptor, std::string_view bytes);
  void set_timer(const LineMerger& lines);

  std::mutex mutex_;
  std::vector<File> files_;  // output, then error unless that is the same file
  std::condition_variable timer_changed_;
  Time timer_ = Time::max();
};

}  // namespace vmpi::launcher

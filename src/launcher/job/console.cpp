#include "launcher/job/console.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

bool same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

/// Zero or an errno.
int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd wanted{.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

Console::Console(bool tag_output) {
  const int last = same_file(STDOUT_FILENO, STDERR_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
  for (int descriptor = STDOUT_FILENO; descriptor <= last; ++descriptor) {
    const auto output = [this, descriptor](std::string_view bytes) { put(descriptor, bytes); };
    files_.push_back({LineMerger(output, tag_output)});
  }
}

void Console::write(int rank, bool error_stream, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  LineMerger& lines = (error_stream ? files_.back() : files_.front()).lines;
  lines.write(rank, bytes, Clock::now());
  set_timer(lines);
}

void Console::stream_ended(int rank, bool error_stream) {
  const std::scoped_lock lock(mutex_);
  LineMerger& lines = (error_stream ? files_.back() : files_.front()).lines;
  lines.end(rank, Clock::now());
  set_timer(lines);
}

void Console::rank_ended(int rank) {
  for (const bool error_stream : {false, true}) stream_ended(rank, error_stream);
}

void Console::say(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  files_.back().lines.interject(message(text));
  set_timer(files_.back().lines);
}

void Console::keep_time() {
  std::unique_lock lock(mutex_);
  for (;;) {
    timer_ = Time::max();
    for (File& file : files_) {
      file.lines.advance(Clock::now());
      set_timer(file.lines);
    }
    timer_changed_.wait_until(lock, timer_);
  }
}

int Console::close(int exit_status, std::string_view last_words) {
  mutex_.lock();  // for good, so that ranks still running cannot leave half a line
  for (File& file : files_) file.lines.flush();
  LineMerger& errors = files_.back().lines;
  for (const File& file : files_) {
    if (file.error == 0 || file.error == EPIPE) continue;
    errors.interject(message("some output was lost: " + describe_errno(file.error)));
    if (exit_status == 0) exit_status = status::failure;
  }
  if (!last_words.empty()) errors.interject(message(last_words));
  return exit_status;
}

void Console::put(int descriptor, std::string_view bytes) {
  int& error = files_[descriptor - STDOUT_FILENO].error;
  if (error != 0) return;
  error = write_all(descriptor, bytes);
  if (error == EPIPE) on_broken_pipe();
}

void Console::set_timer(const LineMerger& lines) {
  const Time deadline = lines.deadline().value_or(Time::max());
  if (deadline >= timer_) return;
  timer_ = deadline;
  timer_changed_.notify_one();
}

}  // namespace vmpi::launcher

#include "launcher/run/native_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "launcher/job/threads.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {

NativeWatch::NativeWatch(int ranks, bool tag_output)
    : ranks_(ranks), console_(tag_output), outcome_(ranks) {}

int NativeWatch::open_stream(int rank, bool error_stream) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  streams_.push_back({rank, error_stream, ends[0]});
  return ends[1];
}

void NativeWatch::start(const std::function<void()>& on_verdict,
                        std::function<void()> on_broken_pipe) {
  console_.on_broken_pipe = std::move(on_broken_pipe);
  service_thread([this] { console_.keep_time(); }).detach();
  service_thread([this] { pump(); }).detach();
  service_thread([this, on_verdict] {
    verdict_ = outcome_.await([this](const order::RollCall& call) {
      // MPI_Init and MPI_Finalize both need every rank.
      const auto in_mpi = [](const Rank& rank) {
        return rank.initialized && !rank.finalized && !rank.ended;
      };
      if (!call.first && std::ranges::any_of(ranks_, in_mpi)) outcome_.note(report::Waiting{});
    });
    on_verdict();
  }).detach();
}

void NativeWatch::ended(int rank, int wait_status) {
  Rank& state = ranks_[rank];
  state.ended = true;
  if (WIFEXITED(wait_status)) {
    return outcome_.note(
        report::Exited{rank, WEXITSTATUS(wait_status), state.initialized, state.finalized});
  }
  const int signal = WTERMSIG(wait_status);
  outcome_.end_with(
      {status::killed_by(signal), describe_death(fmt::format("rank {}", rank), signal)},
      Outcome::failure_grace);
  outcome_.note(report::Crashed{rank, signal});
}

void NativeWatch::exit() {
  reading_.lock();  // for good
  for (Stream& stream : streams_) {
    while (read_from(stream)) continue;
  }
  _exit(console_.close(verdict_.status, verdict_.report));
}

void NativeWatch::pump() {
  std::vector<pollfd> pipes;
  pipes.reserve(streams_.size());
  for (const Stream& stream : streams_) pipes.push_back({stream.pipe, POLLIN, 0});
  while (poll(pipes.data(), pipes.size(), -1) >= 0 || errno == EINTR) {
    const std::scoped_lock lock(reading_);
    for (std::size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents != 0) read_from(streams_[i]);
      pipes[i].fd = streams_[i].pipe;
    }
  }
}

/// Returns whether there was something to read.
bool NativeWatch::read_from(Stream& stream) {
  if (stream.pipe < 0) return false;
  std::array<char, std::size_t{64} << 10> block;
  const ssize_t length = read(stream.pipe, block.data(), block.size());
  if (length > 0) {
    console_.write(stream.rank, stream.error_stream,
                   {block.data(), static_cast<std::size_t>(length)});
  } else if (length == 0) {
    close(std::exchange(stream.pipe, -1));
    console_.stream_ended(stream.rank, stream.error_stream);
  }
  return length > 0;
}

}  // namespace vmpi::launcher

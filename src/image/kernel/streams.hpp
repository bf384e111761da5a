#pragma once

#include <array>
#include <mutex>

#include "image/images.hpp"
#include "image/outside/reactor.hpp"

namespace vmpi::image {

/// The standard output and error that a rank starts with. They have a real pipe only while
/// another process can write to them.
class Streams {
 public:
  Streams(int rank, Observer& observer, Reactor& reactor)
      : rank_(rank), observer_(observer), reactor_(reactor) {}

  /// Comes after whatever children have written so far.
  void write(Stream stream, std::string_view bytes);

  /// A real descriptor that writes to the stream.
  HostFd open_writer(Stream stream);

  /// Passes on what children have written so far.
  void drain();

 private:
  struct Pipe {
    HostFd reader;
    Reactor::Watch watch;
  };

  Pipe& pipe_of(Stream stream) { return pipes_[static_cast<int>(stream)]; }
  void watch(Stream stream);
  void drain_locked();

  int rank_;
  Observer& observer_;
  Reactor& reactor_;
  std::mutex mutex_;
  std::array<Pipe, 2> pipes_;
};

}  // namespace vmpi::image

#include "image/kernel/streams.hpp"

#include <fcntl.h>
#include <poll.h>

namespace vmpi::image {

void Streams::write(Stream stream, std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  drain_locked();
  observer_.wrote(rank_, stream, bytes);
}

HostFd Streams::open_writer(Stream stream) {
  const std::lock_guard lock(mutex_);
  Pipe& pipe = pipe_of(stream);
  if (pipe.reader) return open_host_file(path_through(pipe.reader.get()), O_WRONLY);
  HostPipe ends;
  host_call(SYS_fcntl, ends.reader.get(), F_SETFL, O_NONBLOCK);
  pipe.reader = std::move(ends.reader);
  watch(stream);
  return std::move(ends.writer);
}

void Streams::drain() {
  const std::lock_guard lock(mutex_);
  drain_locked();
}

void Streams::watch(Stream stream) {
  pipe_of(stream).watch = reactor_.when_ready(pipe_of(stream).reader.get(), POLLIN, [this, stream] {
    const std::lock_guard lock(mutex_);
    drain_locked();
    if (pipe_of(stream).reader) watch(stream);
  });
}

void Streams::drain_locked() {
  for (const Stream stream : {Stream::output, Stream::error}) {
    Pipe& pipe = pipe_of(stream);
    if (!pipe.reader) continue;
    // One read of the pipe's whole capacity, so that a child that never pauses cannot hold us.
    std::string bytes(host_call(SYS_fcntl, pipe.reader.get(), F_GETPIPE_SZ), '\0');
    const long got = host_call(SYS_read, pipe.reader.get(), bytes.data(), bytes.size());
    if (got > 0) observer_.wrote(rank_, stream, std::string_view(bytes).substr(0, got));
    if (got != 0) continue;
    pipe.watch = {};
    pipe.reader.close();
  }
}

}  // namespace vmpi::image

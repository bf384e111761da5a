#include "image/calls/transfer.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <climits>

#include "image/calls/durations.hpp"

namespace vmpi::image {
namespace {

// Returns whether anything is left.
bool skip_bytes(Buffers& buffers, std::size_t bytes) {
  bool left = false;
  for (iovec& buffer : buffers) {
    const std::size_t skipped = std::min(bytes, buffer.iov_len);
    buffer = {static_cast<char*>(buffer.iov_base) + skipped, buffer.iov_len - skipped};
    bytes -= skipped;
    left = left || buffer.iov_len != 0;
  }
  return left;
}

}  // namespace

Buffers read_buffers(User<iovec> vector, std::size_t count) {
  require(count <= IOV_MAX, EINVAL);
  return vector.read(count);
}

long transfer(Thread& thread, Transfer request, const std::function<long(Buffers&)>& move) {
  std::size_t& done = thread.wait.progress;
  skip_bytes(request.buffers, done);
  long result = 0;
  while ((result = move(request.buffers)) > 0) {
    done += result;
    if (!request.whole || !skip_bytes(request.buffers, result)) break;
  }
  if (result == -EPIPE && !request.quiet) raise_signal(thread, SIGPIPE);
  if (result == -EAGAIN && !request.impatient) {
    result = wait_until_ready(thread, request.file, request.direction);
  }
  return result == must_wait || done == 0 ? result : static_cast<long>(done);
}

long call_if_ready(const OpenFile& file, Direction direction, long number,
                   const Arguments& arguments) {
  pollfd question{file.host.get(), static_cast<short>(direction), 0};
  if (host_call(SYS_poll, &question, 1, 0) != 1) {
    // A call that can never succeed must fail, and a FIFO that has had no writer reads as empty.
    const long flags = host_call(SYS_fcntl, file.host.get(), F_GETFL);
    const bool wrong_way =
        (flags & O_ACCMODE) == (direction == Direction::in ? O_WRONLY : O_RDONLY);
    if (!wrong_way && (flags & O_NONBLOCK) == 0) return -EAGAIN;
  }
  // Another process may still get there first.
  const long result = host_call_until_tick(number, arguments);
  return result == -EINTR ? call_if_ready(file, direction, number, arguments) : result;
}

long wait_until_ready(Thread& thread, const File& file, Direction direction) {
  if (file->nonblocking()) return -EAGAIN;
  if (S_ISSOCK(file->type())) {
    timeval timeout{};
    socklen_t size = sizeof timeout;
    host_call(SYS_getsockopt, file->host.get(), SOL_SOCKET,
              direction == Direction::in ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout, &size);
    if (to_duration(timeout) != Duration::zero()) thread.set_timeout(to_duration(timeout));
    if (thread.timed_out()) return -EAGAIN;
  }
  thread.watch(file, static_cast<std::uint32_t>(direction));
  return thread.block(thread.wait.deadline ? Restart::never : Restart::if_asked);
}

}  // namespace vmpi::image

#include <sys/sysmacros.h>

#include <climits>

#include "image/calls/calls.hpp"
#include "image/calls/transfer.hpp"

namespace vmpi::image {
namespace {

long write_stream(Process& process, Stream stream, const Buffers& buffers) {
  constexpr std::size_t most_at_once = std::size_t{64} << 10;
  std::string bytes;
  long total = 0;
  for (const iovec& buffer : buffers) {
    for (std::size_t done = 0; done < buffer.iov_len;) {
      const std::size_t held = bytes.size();
      const std::size_t size = std::min(buffer.iov_len - done, most_at_once - held);
      bytes.resize(held + size);
      copy_from_user(&bytes[held], as_word(buffer.iov_base) + done, size);
      done += size;
      if (bytes.size() == most_at_once) process.streams.write(stream, std::exchange(bytes, {}));
    }
    total += buffer.iov_len;
  }
  if (!bytes.empty()) process.streams.write(stream, bytes);
  return total;
}

// /dev/zero and /dev/urandom stop short at any signal, and so at each tick.
bool fills_any_read(const OpenFile& file) {
  constexpr unsigned memory_devices = 1;
  struct stat status {};
  return S_ISCHR(file.type()) && host_call(SYS_fstat, file.host.get(), &status) == 0 &&
         major(status.st_rdev) == memory_devices;
}

// O_NONBLOCK is no way to do this: other processes may share the description.
long move_without_waiting(const OpenFile& file, Direction direction, Buffers buffers) {
  const bool in = direction == Direction::in;
  const long result = host_call(in ? SYS_preadv2 : SYS_pwritev2, file.host.get(), buffers.data(),
                                buffers.size(), -1, 0, RWF_NOWAIT);
  if (result != -EOPNOTSUPP) return result;
  if (!in && S_ISFIFO(file.type()) && !file.nonblocking()) {
    std::size_t room = PIPE_BUF;  // all that poll promises
    for (iovec& buffer : buffers) room -= buffer.iov_len = std::min(buffer.iov_len, room);
  }
  return call_if_ready(file, direction, in ? SYS_readv : SYS_writev,
                       as_arguments(file.host.get(), buffers.data(), buffers.size()));
}

long read_or_write(Thread& thread, int fd, Direction direction, Buffers buffers) {
  const File file = thread.process.descriptors.at(fd);
  const bool in = direction == Direction::in;
  if (file->stream) return in ? -EBADF : write_stream(thread.process, *file->stream, buffers);
  if (!file->may_block()) {
    const long result =
        host_call(in ? SYS_readv : SYS_writev, file->host.get(), buffers.data(), buffers.size());
    if (result == -EFBIG && thread.process.limit(RLIMIT_FSIZE).rlim_cur != RLIM_INFINITY) {
      raise_signal(thread, SIGXFSZ);
    }
    return result;
  }
  return transfer(thread, {file, direction, std::move(buffers), !in || fills_any_read(*file)},
                  [&](Buffers& left) { return move_without_waiting(*file, direction, left); });
}

long at_offset(Thread& thread, long number, int fd) {
  const File file = thread.process.descriptors.at(fd);
  Arguments arguments = thread.registers.call_arguments();
  arguments[0] = file->host.get();
  return host_call(number, arguments);
}

}  // namespace

long sys_read(Thread& thread, int fd, Address buffer, std::size_t size) {
  return read_or_write(thread, fd, Direction::in, {{reinterpret_cast<void*>(buffer), size}});
}

long sys_write(Thread& thread, int fd, Address buffer, std::size_t size) {
  return read_or_write(thread, fd, Direction::out, {{reinterpret_cast<void*>(buffer), size}});
}

long sys_readv(Thread& thread, int fd, User<iovec> buffers, unsigned count) {
  return read_or_write(thread, fd, Direction::in, read_buffers(buffers, count));
}

long sys_writev(Thread& thread, int fd, User<iovec> buffers, unsigned count) {
  return read_or_write(thread, fd, Direction::out, read_buffers(buffers, count));
}

long sys_preadv2(Thread& thread, int fd, User<iovec> buffers, unsigned count, off_t offset) {
  return offset == -1 ? sys_readv(thread, fd, buffers, count) : at_offset(thread, SYS_preadv2, fd);
}

long sys_pwritev2(Thread& thread, int fd, User<iovec> buffers, unsigned count, off_t offset) {
  return offset == -1 ? sys_writev(thread, fd, buffers, count)
                      : at_offset(thread, SYS_pwritev2, fd);
}

long sys_getrandom(Thread& /*thread*/, Address buffer, std::size_t size, unsigned flags) {
  // A tick cuts a long one short.
  for (std::size_t done = 0; done < size;) {
    done += checked(host_call(SYS_getrandom, buffer + done, size - done, flags));
  }
  return size;
}

}  // namespace vmpi::image

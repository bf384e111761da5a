#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "image/calls/calls.hpp"
#include "image/calls/transfer.hpp"
#include "image/kernel/paths.hpp"

namespace vmpi::image {
namespace {

// A copy of a socket address in which a relative path starts from the rank's directory.
struct SocketAddress {
  SocketAddress(Process& process, Address address, socklen_t length) : size(length) {
    require(size <= sizeof(sockaddr_storage), EINVAL);
    copy_from_user(bytes.data(), address, size);
    auto& local = *reinterpret_cast<sockaddr_un*>(bytes.data());
    if (local.sun_family != AF_UNIX || local.sun_path[0] == '\0') return;
    path = resolve_path(process, AT_FDCWD, local.sun_path);
    const std::string text = path.standalone();
    require(text.size() <= sizeof local.sun_path, ENAMETOOLONG);
    size = offsetof(sockaddr_un, sun_path) + text.copy(local.sun_path, text.size());
  }

  alignas(sockaddr_storage) std::array<char, sizeof(sockaddr_storage) + 1> bytes{};
  socklen_t size;
  HostPath path;
};

// Replaces each descriptor that a message's ancillary data carries.
void translate_rights(msghdr& message, const std::function<int(int)>& translated) {
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    const std::size_t room = as_word(message.msg_control) + message.msg_controllen - as_word(part);
    require(part->cmsg_len >= CMSG_LEN(0) && part->cmsg_len <= room, EINVAL);
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    int* fds = reinterpret_cast<int*>(CMSG_DATA(part));
    std::transform(fds, fds + (part->cmsg_len - CMSG_LEN(0)) / sizeof(int), fds, translated);
  }
}

// `message` is the engine's copy of a header whose pointers are the program's.
long send_message(Thread& thread, int fd, msghdr message, Buffers buffers, int flags) {
  constexpr std::size_t most_control = std::size_t{1} << 17;
  Process& process = thread.process;
  const File file = process.descriptors.at(fd);
  std::optional<SocketAddress> address;
  if (message.msg_name != nullptr) {
    address.emplace(process, as_word(message.msg_name), message.msg_namelen);
    message.msg_name = address->bytes.data();
    message.msg_namelen = address->size;
  }
  require(message.msg_controllen <= most_control, ENOBUFS);
  std::vector<char> control = User<char>(as_word(message.msg_control)).read(message.msg_controllen);
  message.msg_control = control.data();
  std::vector<File> rights;
  translate_rights(message, [&](int own) {
    File right = process.descriptors.at(own);
    if (right->stream)
      right = std::make_shared<OpenFile>(process.streams.open_writer(*right->stream));
    return rights.emplace_back(std::move(right))->host.get();
  });

  const auto send = [&](Buffers& left) {
    message.msg_iov = left.data();
    message.msg_iovlen = left.size();
    if (thread.wait.progress != 0) message.msg_controllen = 0;
    return host_call(SYS_sendmsg, file->host.get(), &message, flags | MSG_DONTWAIT | MSG_NOSIGNAL);
  };
  return transfer(thread,
                  {file, Direction::out, std::move(buffers), true, (flags & MSG_DONTWAIT) != 0,
                   (flags & MSG_NOSIGNAL) != 0},
                  send);
}

bool is_byte_stream(const OpenFile& socket) {
  int type = 0;
  socklen_t size = sizeof type;
  host_call(SYS_getsockopt, socket.host.get(), SOL_SOCKET, SO_TYPE, &type, &size);
  return type == SOCK_STREAM;
}

long receive_message(Thread& thread, int fd, msghdr& message, Buffers buffers, int flags) {
  const File file = thread.process.descriptors.at(fd);
  const bool whole = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_byte_stream(*file);
  const bool impatient = (flags & (MSG_DONTWAIT | MSG_OOB | MSG_ERRQUEUE)) != 0;
  const auto receive = [&](Buffers& left) {
    msghdr attempt = message;
    attempt.msg_iov = left.data();
    attempt.msg_iovlen = left.size();
    const long result = host_call(SYS_recvmsg, file->host.get(), &attempt, flags | MSG_DONTWAIT);
    if (result < 0) return result;
    translate_rights(attempt, [&](int real) { return thread.process.adopt_descriptor(real); });
    message.msg_namelen = attempt.msg_namelen;
    message.msg_controllen = attempt.msg_controllen;
    message.msg_flags = attempt.msg_flags;
    return result;
  };
  return transfer(thread, {file, Direction::in, std::move(buffers), whole, impatient}, receive);
}

Buffers buffers_of(const msghdr& message) {
  return read_buffers(User<iovec>(as_word(message.msg_iov)), message.msg_iovlen);
}

// Does one message, as the kernel may too.
long first_message(Thread& thread, long (*call)(Thread&, int, User<msghdr>, int), int fd,
                   User<mmsghdr> messages, int flags) {
  const long result = call(thread, fd, User<msghdr>(messages.address()), flags);
  if (result < 0) return result;
  User<unsigned>(messages.address() + offsetof(mmsghdr, msg_len)).write(result);
  return 1;
}

}  // namespace

long sys_socketpair(Thread& thread, int domain, int type, int protocol,
                    User<std::array<int, 2>> result) {
  std::array<int, 2> real{};
  checked(host_call(SYS_socketpair, domain, type | SOCK_CLOEXEC, protocol, real.data()));
  return add_pair(thread.process, real, (type & SOCK_CLOEXEC) != 0, result);
}

long sys_bind(Thread& thread, int fd, Address name, socklen_t length) {
  const File file = thread.process.descriptors.at(fd);
  const SocketAddress address(thread.process, name, length);
  const UmaskScope umask(thread.process);
  return host_call(SYS_bind, file->host.get(), address.bytes.data(), address.size);
}

long sys_connect(Thread& thread, int fd, Address name, socklen_t length) {
  const File file = thread.process.descriptors.at(fd);
  const auto address = std::make_shared<SocketAddress>(thread.process, name, length);
  const Arguments arguments = as_arguments(file->host.get(), address->bytes.data(), address->size);
  if (!thread.wait.offload && file->nonblocking()) return host_call(SYS_connect, arguments);
  return thread.offload({SYS_connect, arguments, {file, address}}, Restart::if_asked);
}

long sys_accept4(Thread& thread, int fd, Address name, Address length, int flags) {
  const File file = thread.process.descriptors.at(fd);
  const long result = call_if_ready(*file, Direction::in, SYS_accept4,
                                    as_arguments(file->host.get(), name, length, flags));
  if (result == -EAGAIN) return wait_until_ready(thread, file, Direction::in);
  return thread.process.adopt_descriptor(result);
}

long sys_accept(Thread& thread, int fd, Address name, Address length) {
  return sys_accept4(thread, fd, name, length, 0);
}

long sys_sendto(Thread& thread, int fd, Address buffer, std::size_t size, int flags, Address name,
                socklen_t length) {
  msghdr message{};
  message.msg_name = reinterpret_cast<void*>(name);
  message.msg_namelen = length;
  return send_message(thread, fd, message, {{reinterpret_cast<void*>(buffer), size}}, flags);
}

long sys_sendmsg(Thread& thread, int fd, User<msghdr> header, int flags) {
  const msghdr message = header.read();
  return send_message(thread, fd, message, buffers_of(message), flags);
}

long sys_sendmmsg(Thread& thread, int fd, User<mmsghdr> messages, unsigned count, int flags) {
  return count == 0 ? 0 : first_message(thread, sys_sendmsg, fd, messages, flags);
}

long sys_recvfrom(Thread& thread, int fd, Address buffer, std::size_t size, int flags, Address name,
                  User<socklen_t> length) {
  msghdr message{};
  message.msg_name = reinterpret_cast<void*>(name);
  message.msg_namelen = name != 0 ? length.read() : 0;
  const long result =
      receive_message(thread, fd, message, {{reinterpret_cast<void*>(buffer), size}}, flags);
  if (result >= 0 && name != 0) length.write(message.msg_namelen);
  return result;
}

long sys_recvmsg(Thread& thread, int fd, User<msghdr> header, int flags) {
  msghdr message = header.read();
  const long result = receive_message(thread, fd, message, buffers_of(message), flags);
  if (result >= 0) header.write(message);
  return result;
}

long sys_recvmmsg(Thread& thread, int fd, User<mmsghdr> messages, unsigned count, int flags) {
  return count == 0 ? 0 : first_message(thread, sys_recvmsg, fd, messages, flags & ~MSG_WAITFORONE);
}

}  // namespace vmpi::image

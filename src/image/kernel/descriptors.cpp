#include "image/kernel/descriptors.hpp"

#include <fcntl.h>

namespace vmpi::image {

mode_t OpenFile::type() const {
  if (type_.load(std::memory_order_relaxed) == S_IFMT) {
    struct stat status {};
    checked(host_call(SYS_fstat, host.get(), &status));
    type_.store(status.st_mode & S_IFMT, std::memory_order_relaxed);
  }
  return type_.load(std::memory_order_relaxed);
}

bool OpenFile::may_block() const {
  return !S_ISREG(type()) && !S_ISDIR(type()) && !S_ISBLK(type());
}

bool OpenFile::nonblocking() const {
  return (host_call(SYS_fcntl, host.get(), F_GETFL) & O_NONBLOCK) != 0;
}

File Descriptors::find(int fd) const {
  const std::lock_guard lock(mutex_);
  const auto found = table_.find(fd);
  return found != table_.end() ? found->second.file : nullptr;
}

Descriptors::Entry Descriptors::entry(int fd) const {
  const std::lock_guard lock(mutex_);
  const auto found = table_.find(fd);
  require(found != table_.end(), EBADF);
  return found->second;
}

int Descriptors::add(Entry entry, int lowest, std::uint64_t limit) {
  const std::lock_guard lock(mutex_);
  int fd = lowest;
  auto next = table_.lower_bound(fd);
  for (; next != table_.end() && next->first == fd; ++next) ++fd;
  require(static_cast<std::uint64_t>(fd) < limit, EMFILE);
  table_.emplace_hint(next, fd, std::move(entry));
  return fd;
}

File Descriptors::replace(int fd, Entry entry) {
  const std::lock_guard lock(mutex_);
  return std::exchange(table_[fd], std::move(entry)).file;
}

File Descriptors::remove(int fd) {
  const std::lock_guard lock(mutex_);
  auto node = table_.extract(fd);
  return node ? std::move(node.mapped().file) : nullptr;
}

void Descriptors::set_close_on_exec(int fd, bool value) {
  const std::lock_guard lock(mutex_);
  const auto found = table_.find(fd);
  require(found != table_.end(), EBADF);
  found->second.close_on_exec = value;
}

Descriptors::Table Descriptors::table() const {
  const std::lock_guard lock(mutex_);
  return table_;
}

}  // namespace vmpi::image

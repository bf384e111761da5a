#include "image/kernel/record_locks.hpp"

#include <fcntl.h>

namespace vmpi::image {
namespace {

std::pair<dev_t, ino_t> identity_of(const OpenFile& file) {
  struct stat status {};
  host_call(SYS_fstat, file.host.get(), &status);
  return {status.st_dev, status.st_ino};
}

File reopened(const File& file) {
  if (!S_ISREG(file->type())) return file;
  const long fd = host_call(SYS_open, path_through(file->host.get()).c_str(), O_RDWR | O_CLOEXEC);
  return fd >= 0 ? std::make_shared<OpenFile>(HostFd(fd)) : file;
}

}  // namespace

File RecordLocks::holder_for(const File& file) {
  const std::lock_guard lock(mutex_);
  File& holder = holders_[identity_of(*file)];
  if (!holder) holder = reopened(file);
  return holder;
}

void RecordLocks::release(const OpenFile& file) {
  const std::lock_guard lock(mutex_);
  if (holders_.empty()) return;
  const auto node = holders_.extract(identity_of(file));
  if (!node) return;
  // Closing is not enough while another rank's newborn child still has a copy of the descriptor.
  struct flock everything {};
  everything.l_type = F_UNLCK;
  host_call(SYS_fcntl, node.mapped()->host.get(), F_OFD_SETLK, &everything);
}

}  // namespace vmpi::image

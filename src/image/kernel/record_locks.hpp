#pragma once

#include <map>
#include <mutex>

#include "image/kernel/descriptors.hpp"

namespace vmpi::image {

/// A rank's fcntl locks. The kernel's would belong to the whole job, so they are taken as locks of
/// an open file description instead: one for each file, which nothing else uses. Then, as POSIX
/// has it, a rank never conflicts with itself, and closing any descriptor of a file unlocks it.
class RecordLocks {
 public:
  /// The description that holds the rank's locks on `file`.
  File holder_for(const File& file);

  /// For when a descriptor of `file` is closed.
  void release(const OpenFile& file);

 private:
  std::mutex mutex_;
  std::map<std::pair<dev_t, ino_t>, File> holders_;
};

}  // namespace vmpi::image

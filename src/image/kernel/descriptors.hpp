#pragma once

#include <sys/stat.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "image/images.hpp"
#include "image/memory/regions.hpp"

namespace vmpi::image {

/// What a rank's descriptors refer to. Duplicates share one, and so one real descriptor.
struct OpenFile {
  explicit OpenFile(HostFd fd, SharedName opened_as = {})
      : host(std::move(fd)), name(std::move(opened_as)) {}

  /// The S_IFMT bits of its mode.
  [[nodiscard]] mode_t type() const;

  /// Whether reads and writes may have to wait for someone else.
  [[nodiscard]] bool may_block() const;

  [[nodiscard]] bool nonblocking() const;

  HostFd host;
  SharedName name;  ///< if it was opened by an absolute path

  /// Writes go to the Observer, and `host` is an unused pipe that answers all other calls.
  std::optional<Stream> stream;

  /// It is the rank's /proc/self/fd, and its offset is the next descriptor to list.
  bool lists_descriptors = false;

 private:
  mutable std::atomic<mode_t> type_{S_IFMT};  // not yet known
};

using File = std::shared_ptr<OpenFile>;

/// A rank's descriptor table. Failures are thrown as CallError.
class Descriptors {
 public:
  struct Entry {
    File file;
    bool close_on_exec = false;
  };
  using Table = std::map<int, Entry>;

  /// Null if `fd` is not open.
  [[nodiscard]] File find(int fd) const;
  [[nodiscard]] Entry entry(int fd) const;
  [[nodiscard]] File at(int fd) const { return entry(fd).file; }

  /// Takes the first free number from `lowest` that is below `limit`.
  int add(Entry entry, int lowest, std::uint64_t limit);

  /// Both return what `fd` referred to before, if anything.
  File replace(int fd, Entry entry);
  File remove(int fd);

  void set_close_on_exec(int fd, bool value);

  [[nodiscard]] Table table() const;

 private:
  mutable std::mutex mutex_;
  Table table_;
};

}  // namespace vmpi::image

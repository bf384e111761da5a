// Paths as a rank means them: from its own directory, and with its own /proc/self.
#pragma once

#include <optional>
#include <string>

#include "image/kernel/thread.hpp"

namespace vmpi::image {

/// A path as the real kernel must be given it.
struct HostPath {
  int directory = 0;  ///< real, or AT_FDCWD, or -1 if the rank's was not open
  std::string text;

  /// If the path leads into the rank's own /proc directory, the rest of it: "maps", say.
  std::optional<std::string> proc_entry;

  /// If the path names one of the rank's descriptors, as /dev/stdout does.
  File descriptor;

  /// For calls that take no directory.
  [[nodiscard]] std::string standalone() const;

  File held;  ///< keeps `directory` open
};

HostPath resolve_path(Process& process, int directory, std::string path);

/// The contents of a file in the rank's /proc directory, unless the job's own will do.
std::optional<std::string> read_proc_entry(Thread& thread, const std::string& entry);

/// Makes the real umask the rank's, for as long as it takes to create a file.
class UmaskScope {
 public:
  explicit UmaskScope(Process& process);
  ~UmaskScope();
  UmaskScope(const UmaskScope&) = delete;
  UmaskScope& operator=(const UmaskScope&) = delete;

 private:
  Job& job_;
  mode_t mask_;
};

}  // namespace vmpi::image

#include "launcher/host/watcher.hpp"

#include <unistd.h>

#include <thread>

#include "launcher/host/crashes.hpp"
#include "launcher/status.hpp"

namespace vmpi::launcher {
namespace {

/// The report of a crash in the engine may need a lock that the crash left held.
constexpr std::chrono::seconds engine_crash_patience{10};

}  // namespace

void Watcher::wrote(int rank, image::Stream stream, std::string_view bytes) {
  member_->tell(report::Wrote{rank, stream == image::Stream::error, std::string(bytes)});
}

void Watcher::notice(int rank, std::string_view text) {
  member_->tell(report::Notice{rank, std::string(text)});
}

void Watcher::crashed(int rank, const image::Crash& crash) {
  {
    const std::scoped_lock lock(mutex_);  // so that the first one kept is the first one told of
    if (!first_crash_) first_crash_ = {rank, crash};
    member_->tell(report::Crashed{rank, crash.signal, in_engine(crash)});
  }
  if (!in_engine(crash)) return;
  std::this_thread::sleep_for(engine_crash_patience);
  _exit(status::killed_by(crash.signal));
}

std::string Watcher::describe_crash_of(int rank) {
  std::unique_lock lock(mutex_);
  if (!first_crash_ || first_crash_->rank != rank) return {};
  lock.unlock();  // it no longer changes
  return describe_crash(rank, first_crash_->crash);
}

}  // namespace vmpi::launcher

#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "image/images.hpp"
#include "launcher/job/member.hpp"

namespace vmpi::launcher {

/// Passes on to the job what this process's images do.
class Watcher final : public image::Observer {
 public:
  /// Call this before any rank runs.
  void report_to(Member& member) { member_ = &member; }

  void wrote(int rank, image::Stream stream, std::string_view bytes) override;
  void exited(int rank, int exit_status) override { member_->exited(rank, exit_status); }
  void crashed(int rank, const image::Crash& crash) override;
  void notice(int rank, std::string_view text) override;

  /// Empty unless `rank` was the first here to crash.
  std::string describe_crash_of(int rank);

 private:
  struct RankCrash {
    int rank;
    image::Crash crash;
  };

  Member* member_ = nullptr;
  std::mutex mutex_;
  std::optional<RankCrash> first_crash_;
};

}  // namespace vmpi::launcher

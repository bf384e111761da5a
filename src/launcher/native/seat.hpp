#pragma once

#include <memory>
#include <optional>

#include "bootstrap/invitation.hpp"
#include "runtime/scheduler.hpp"

namespace vmpi::launcher {

/// A native rank's place in its job. It talks to the launcher no sooner than it must, since that
/// would take a program for failed that only asks for MPI's version. Throws std::runtime_error.
class Seat {
 public:
  Seat();

  [[nodiscard]] Layout layout() const;

  /// Null if there is no launcher, and before `connect` or after `finish`.
  [[nodiscard]] bootstrap::ProcessManager* manager() const { return manager_.get(); }

  void connect();
  void finish();

 private:
  std::optional<bootstrap::Invitation> invitation_ = bootstrap::find_invitation();
  std::unique_ptr<bootstrap::ProcessManager> manager_;
};

}  // namespace vmpi::launcher

#include "launcher/native/seat.hpp"

#include <cstdlib>
#include <utility>

#include "launcher/placement.hpp"

namespace vmpi::launcher {

Seat::Seat() {
  if (!invitation_) {
    bootstrap::refuse_silent_launcher();
  } else if (!invitation_->names_place()) {
    connect();
  }
}

Layout Seat::layout() const {
  if (!invitation_) return Layout::blocks(1, 1);
  const int count = *invitation_->process_count;
  return place_ranks("block", count, std::vector<int>(count, 1), *invitation_->process);
}

void Seat::connect() {
  if (!invitation_ || manager_) return;
  manager_ = bootstrap::accept(*invitation_);
  invitation_->process = manager_->process();
  invitation_->process_count = manager_->process_count();
  // As under vmpirun. They also tell this rank's children that they are not the launcher's tasks.
  setenv("VMPI_RANK", std::to_string(manager_->process()).c_str(), 1);
  setenv("VMPI_SIZE", std::to_string(manager_->process_count()).c_str(), 1);
}

void Seat::finish() {
  if (manager_) std::exchange(manager_, nullptr)->finish();
}

}  // namespace vmpi::launcher

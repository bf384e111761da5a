#pragma once

#include <sched.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "image/machine/host.hpp"

namespace vmpi::image {

/// A real system call, and what must stay alive for its arguments to be good.
struct HostCall {
  long number = 0;
  Arguments arguments{};
  std::vector<std::shared_ptr<const void>> held = {};
};

/// A call that may block and cannot be polled, made on a thread of its own.
class Offload {
 public:
  /// `on_done` is called on that thread, and not after the destructor.
  Offload(HostCall call, const cpu_set_t& cpus, std::function<void()> on_done);
  ~Offload();
  Offload(const Offload&) = delete;
  Offload& operator=(const Offload&) = delete;

  [[nodiscard]] std::optional<long> result() const;

  /// Has the call end as if by a signal, unless it ends otherwise first.
  void interrupt();

 private:
  struct Shared {
    std::mutex mutex;
    std::atomic<bool> interrupted{false};
    bool abandoned = false;
    long thread = 0;  // while it is in the call
    std::optional<long> result;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace vmpi::image

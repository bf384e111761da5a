#include "api/turnstile.hpp"

#include <optional>
#include <utility>

#include "runtime/worker.hpp"

namespace vmpi::api {

struct Turnstile::Bystander {
  Bystander* next;
  std::optional<std::uint32_t> ticket{};  // under the mutex
};

void Turnstile::wait() {
  const bool wanted = next_.load() - serving_.load() > 1;
  if (!wanted || depth_ > 1) {
    fiber_.park();
    recall_bystanders();
    return;
  }
  fiber_.worker().poll();  // the threads in the queue may all be making calls that do not
  Bystander self{bystanders_};
  bystanders_ = &self;
  depth_ = 0;
  pass_on();
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return self.ticket == serving_.load(); });
  hold();
}

void Turnstile::recall_bystanders() {
  if (bystanders_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  for (Bystander* each = std::exchange(bystanders_, nullptr); each != nullptr; each = each->next) {
    each->ticket = next_.fetch_add(1);
  }
}

void Turnstile::await_turn(std::uint32_t ticket) {
  std::unique_lock lock(mutex_);
  turn_changed_.wait(lock, [&] { return serving_.load() == ticket; });
}

void Turnstile::announce_turn() {
  const std::lock_guard lock(mutex_);
  turn_changed_.notify_all();
}

}  // namespace vmpi::api

#include "matching/shared_copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "support/spin_lock.hpp"

namespace vmpi {
namespace {

constexpr std::int64_t worth_sharing = 128 << 10;
constexpr std::int64_t piece = 32 << 10;

/// The owner works from the front and the helper from the back, so that each streams through
/// memory.
class SharedCopy {
 public:
  SharedCopy(const Buffer& from, const Buffer& to, std::int64_t bytes)
      : from_(from), to_(to), bytes_(bytes), pieces_((bytes + piece - 1) / piece) {}

  void lead() {
    std::int64_t mine = 0;
    while (claim()) copy_piece(mine++);
    while (helped_.load(std::memory_order_acquire) != pieces_ - mine) relax();
  }

  void help() {
    for (std::int64_t mine = 1; claim(); ++mine) {
      copy_piece(pieces_ - mine);
      helped_.store(mine, std::memory_order_release);
    }
  }

  /// Each of the two calls this once.
  void let_go() {
    if (holders_.fetch_sub(1) == 1) delete this;
  }

 private:
  bool claim() { return claimed_.fetch_add(1, std::memory_order_relaxed) < pieces_; }
  void copy_piece(std::int64_t index) const {
    copy(from_, to_, index * piece, std::min(piece, bytes_ - index * piece));
  }

  Buffer from_;
  Buffer to_;
  std::int64_t bytes_;
  std::int64_t pieces_;
  std::atomic<std::int64_t> claimed_{0};
  std::atomic<std::int64_t> helped_{0};
  std::atomic<int> holders_{2};
};

void on_invitation(Worker& here, std::byte* body) {
  SharedCopy* shared = *reinterpret_cast<SharedCopy**>(body);
  if (here.between_fibers()) shared->help();
  shared->let_go();
}

}  // namespace

void copy_with_help(Worker& here, Worker& helper, const Buffer& from, const Buffer& to,
                    std::int64_t bytes) {
  if (bytes < worth_sharing || &helper == &here) return copy(from, to, 0, bytes);
  auto* shared = new SharedCopy(from, to, bytes);
  here.send(helper, on_invitation, sizeof(void*),
            [&](std::byte* body) { new (body) SharedCopy*(shared); });
  shared->lead();
  shared->let_go();
}

}  // namespace vmpi

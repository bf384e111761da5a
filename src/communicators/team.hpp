#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "communicators/barrier_method.hpp"
#include "communicators/clusters.hpp"
#include "communicators/group.hpp"
#include "communicators/meeting_place.hpp"
#include "matching/envelope.hpp"
#include "support/flat_map.hpp"
#include "support/spin_lock.hpp"

namespace vmpi {

/// The context of a communicator made from `parent`. Members that agree on `salt` agree on the
/// result without communicating. It is a 63-bit hash, and a rank checks that it has no two alike.
ContextId derive_context(ContextId parent, std::uint64_t salt);

class Teams;

/// What the members of a communicator in one process share.
class Team {
 public:
  Team(Teams& teams, ContextId context, SharedGroup group);
  ~Team();

  [[nodiscard]] ContextId context() const { return context_; }
  [[nodiscard]] const SharedGroup& group() const { return group_; }

  [[nodiscard]] const Clusters& clusters() const { return clusters_; }
  [[nodiscard]] BarrierMethod barrier_method() const;

  /// Null if only one member is in this process.
  [[nodiscard]] MeetingPlace* meeting_place() {
    return meeting_place_ ? &*meeting_place_ : nullptr;
  }

  /// What a window's members share besides. The first to ask makes it. Always ask for one type.
  template <typename T, typename... Args>
  T& annex(const Args&... args) {
    const std::lock_guard lock(annex_lock_);
    if (!annex_) annex_ = std::make_shared<T>(args...);
    return *static_cast<T*>(annex_.get());
  }

 private:
  Teams& teams_;
  ContextId context_;
  SharedGroup group_;
  Clusters clusters_;
  std::optional<MeetingPlace> meeting_place_;
  SpinLock annex_lock_;
  std::shared_ptr<void> annex_;
};

/// The teams of a process. Any worker may use it.
class Teams {
 public:
  explicit Teams(const Scheduler& scheduler) : scheduler_(scheduler) {}

  /// The context's team. Only the first member to ask has to work out the group.
  std::shared_ptr<Team> join(ContextId context, const std::function<SharedGroup()>& make_group);

  BarrierMethod barrier_method = default_barrier_method;

 private:
  friend class Team;

  const Scheduler& scheduler_;
  SpinLock lock_;
  FlatMap<std::weak_ptr<Team>> teams_;
};

inline BarrierMethod Team::barrier_method() const { return teams_.barrier_method; }

}  // namespace vmpi

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "onesided/epochs.hpp"
#include "onesided/peers.hpp"

namespace vmpi::onesided {

/// What the request of MPI_Rput and its kin stands for, if the target is in another process.
class AccessRequest final : public Operation {
 public:
  explicit AccessRequest(int target) : target_(target) {}

  [[nodiscard]] int target() const { return target_; }

  void start(Worker& /*here*/) override {}
  void run(Worker& here) override { finish(here); }
  void note_refusal() { outcome_.error = MPI_ERR_RMA_RANGE; }

 private:
  int target_;
};

/// One member's accesses to members in other processes.
///
/// The target answers every fragment once its memory has it, and only those answers complete an
/// access. They also return credit: a member has a bounded amount unanswered, and later accesses
/// wait here in order, with their data still in the program's buffers.
class Origin {
 public:
  /// `checked` says that accesses are known to be within their targets' memory.
  Origin(Peers& peers, bool checked) : peers_(peers), checked_(checked) {}

  /// The request, if there is one, completes when the access's buffers are free.
  void start(Worker& here, const Access& access, AccessRequest* request);

  /// Whether so many accesses are waiting that the program should too, until there is room.
  [[nodiscard]] bool crowded() const { return waiting_count_ >= most_waiting; }
  [[nodiscard]] bool has_room() const { return waiting_count_ <= most_waiting / 2; }

  /// Whether there is nothing to wait for or to report.
  [[nodiscard]] bool idle() const {
    return total_.incomplete == 0 && refused_by_ == Epochs::everyone;
  }

  struct Pending {
    std::int64_t incomplete = 0;
    std::int64_t using_buffers = 0;
  };

  /// The accesses to a target, or to Epochs::everyone, that are not over.
  [[nodiscard]] Pending pending(int target) const {
    if (total_.incomplete == 0 || target == Epochs::everyone) return total_;
    const auto* entry = by_target_.find(target);
    return entry != nullptr ? entry->value : Pending{};
  }

  /// Fails if a target has refused an access since the last call.
  void report_refusal() {
    if (refused_by_ != Epochs::everyone) [[unlikely]]
      fail_for_refusal();
  }

  /// False if the record answers nothing that was asked.
  bool accept(Worker& here, const Reply& reply);
  bool accept(Worker& here, Place from, const ReadyRecord& ready);

 private:
  static constexpr int most_waiting = 16384;

  struct Transfer {
    enum class Bulk : std::uint8_t { none, offered, moving, moved };

    Access access;
    std::uint32_t index = 0;
    Bulk bulk = Bulk::none;
    bool uses_buffers = false;
    std::int64_t sent = 0;
    std::int64_t answered = 0;
    AccessRequest* request = nullptr;
    std::array<Ref<const Datatype>, 3> types;
    std::array<std::byte, 32> small_source{};
    Link<Transfer> link;
  };

  Transfer& add(const Access& access);
  Transfer* find(std::uint64_t index, int target);
  void send_waiting(Worker& here);
  void send_fragment(Worker& here, Transfer& transfer);
  void offer_bulk(Worker& here, Transfer& transfer);
  Task& move_bulk(Transfer& transfer);
  void settle(Worker& here, Transfer& transfer);
  void count_down(Worker& here, int target, std::int64_t Pending::*counter);
  [[noreturn, gnu::cold]] void fail_for_refusal();

  Peers& peers_;
  bool checked_;
  Pending total_;
  FlatMap<Pending> by_target_;  // only those with accesses pending
  std::int64_t credit_used_ = 0;
  List<Transfer, &Transfer::link> waiting_;
  int waiting_count_ = 0;
  std::vector<std::unique_ptr<Transfer>> transfers_;
  List<Transfer, &Transfer::link> unused_;
  std::vector<Strip> strips_;
  int refused_by_ = Epochs::everyone;
  Span refused_;
};

}  // namespace vmpi::onesided

#pragma once

#include <mpi.h>

#include "api/gate.h"
#include "api/handlers.hpp"
#include "api/rank_state.hpp"
#include "support/error.hpp"
#include "support/thread_pointer.hpp"

namespace vmpi::api {

/// An MPI call in progress, on its rank's worker. The look-ups throw an Error that names the value.
class Call {
 public:
  Call(vmpi_call& raw, Function function)
      : raw_(raw),
        self_(*static_cast<RankState*>(raw.self)),
        caller_(SavedThreadPointer::current()),
        function_(function) {}

  ~Call() {
    if (turnstile_ != nullptr) [[unlikely]]
      turnstile_->leave();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  [[nodiscard]] vmpi_call& raw() const { return raw_; }
  [[nodiscard]] RankState& self() const { return self_; }
  [[nodiscard]] Function function() const { return function_; }
  [[nodiscard]] Endpoint& endpoint() const { return self_.endpoint; }

  /// Ask again after anything that suspends.
  [[nodiscard]] Worker& here() const { return self_.rank.worker(); }
  [[nodiscard]] Fiber& fiber() const { return *here().current(); }

  /// Tells the rank's threads apart.
  [[nodiscard]] const void* calling_thread() const {
    return turnstile_ == nullptr ? &fiber() : __builtin_thread_pointer();
  }

  [[nodiscard]] Communicator* find_communicator(MPI_Comm handle) const {
    if (handle == MPI_COMM_WORLD) return self_.world.get();
    if (const auto* found = self_.communicators.find(handle)) return found->get();
    return handle == MPI_COMM_SELF ? self_.self.get() : nullptr;
  }
  /// Also takes a window's handle, which stands for the window's own communicator.
  [[nodiscard]] Communicator* find_communicator_or_window(MPI_Comm handle) const;
  [[nodiscard]] Communicator& communicator(MPI_Comm handle) const {
    Communicator* found = find_communicator(handle);
    if (found == nullptr) [[unlikely]]
      refuse(handle);
    return *found;
  }

  /// A datatype that may be used to communicate, so committed.
  [[nodiscard]] const Datatype& committed_type(MPI_Datatype handle) const {
    const Datatype* predefined = Datatype::predefined(handle);
    return predefined != nullptr ? *predefined : committed_derived_type(handle);
  }

  /// Any datatype.
  [[nodiscard]] const Datatype& type(MPI_Datatype handle) const;
  [[nodiscard]] TypeEntry& derived_type(MPI_Datatype handle) const;

  [[nodiscard]] Buffer buffer(const void* address, MPI_Count count, MPI_Datatype handle) const {
    if (count <= 0) [[unlikely]] {
      if (count < 0) fail(MPI_ERR_COUNT, "the count {} is negative", count);
      // The standard wants a valid datatype even for no data, but programs often leave it out.
      if (handle == MPI_DATATYPE_NULL) return {};
    }
    const Datatype& elements = committed_type(handle);
    const Buffer data = Buffer::of(address, count, elements);
    if (address_of(address) <= address_of(MPI_IN_PLACE)) [[unlikely]]
      check_bottom(address, data, elements);
    return data;
  }

  [[nodiscard]] SharedGroup group(MPI_Group handle) const;
  [[nodiscard]] MPI_Group add_group(SharedGroup group) const;

  [[nodiscard]] const UserOperator& user_operator(MPI_Op handle) const;
  [[nodiscard]] Reducer reducer(MPI_Op op, MPI_Datatype handle) const;

  /// Gives a handle to this rank's communicator for the team, with the parent's error handler.
  Communicator& add_communicator(const Communicator& parent, std::shared_ptr<Team> team) const;

  /// Runs `callback`, which calls into the program, as the rank. Suspends if the program does, and
  /// the program may call MPI, so hold no pointer into a table across this.
  template <typename Callback>
  void as_rank(Callback callback) const {
    Fiber& own = fiber();
    const SavedThreadPointer engine = SavedThreadPointer::current();
    self_.rank.pin();
    // The callback may wait for another thread, which may need MPI.
    if (turnstile_ != nullptr) turnstile_->leave();
    caller_.load();
    callback();
    engine.load();
    if (turnstile_ != nullptr) turnstile_->enter();
    own.go_home();
    self_.rank.unpin();
  }

  /// Null unless in native mode.
  [[nodiscard]] Turnstile* turnstile() const { return turnstile_; }

  // For dispatch.hpp.
  [[nodiscard]] bool needs_care() const {
    return !self_.ordinary.load(std::memory_order_relaxed) || self_.rank.threaded() ||
           here().needs_attention();
  }
  void take_care(bool anytime);
  void note_exception() const;
  [[nodiscard]] int raise(MPI_Comm comm) const;

 private:
  [[noreturn, gnu::cold]] static void refuse(MPI_Comm handle);
  [[nodiscard]] const Datatype& committed_derived_type(MPI_Datatype handle) const;
  static void check_bottom(const void* address, const Buffer& data, const Datatype& type);

  vmpi_call& raw_;
  RankState& self_;
  SavedThreadPointer caller_;
  Function function_;
  Turnstile* turnstile_ = nullptr;
};

/// Fails for a handle that names no object of its `kind`.
[[noreturn]] void refuse_handle(int code, const char* kind, const void* handle, const void* null,
                                const char* null_name);

/// What an output argument points to. `name` is the standard's name for it.
template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]]
    fail(MPI_ERR_ARG, "{} is a null pointer", name);
  return *pointer;
}

}  // namespace vmpi::api

// Boost.Context's register switch, with the annotations that sanitizers need to follow it.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <span>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define VMPI_SANITIZED 1
#else
#define VMPI_SANITIZED 0
#endif

namespace vmpi {

using Stack = std::span<std::byte>;

/// A suspended thread of control. The floating-point mode is part of it.
class Context {
 public:
  using Start = void (*)();

  /// Stands for the calling kernel thread until `prepare` is called.
  Context() = default;
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// Makes the next switch to this context call `start`, which must not return, on `stack`.
  void prepare(Stack stack, Start start);

  [[nodiscard]] Stack stack() const { return stack_; }

  /// Suspends into this context and resumes `next`.
  [[gnu::always_inline]] void switch_to(Context& next) {
    next.previous_ = this;
    const boost::context::detail::fcontext_t registers = next.registers_;
    if constexpr (VMPI_SANITIZED) announce_switch(next);
    resumed(boost::context::detail::jump_fcontext(registers, &next));
  }

  /// Starts to load what a switch to this context reads first.
  void prefetch() const {
    constexpr std::ptrdiff_t line = 64;
    for (int i = 0; i < 4; ++i) __builtin_prefetch(static_cast<char*>(registers_) + i * line);
  }

 private:
  static void begin(boost::context::detail::transfer_t transfer);

  void resumed(boost::context::detail::transfer_t transfer) {
    previous_->registers_ = transfer.fctx;
    if constexpr (VMPI_SANITIZED) announce_arrival();
  }
  void announce_switch(Context& next);
  void announce_arrival();

  boost::context::detail::fcontext_t registers_ = nullptr;
  Context* previous_ = nullptr;
  Stack stack_;
  Start start_ = nullptr;
  void* sanitizer_state_ = nullptr;
};

}  // namespace vmpi

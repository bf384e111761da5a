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
#if defined(__SANITIZE_THREAD__)
  ~Context();
#endif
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
    resumed(jump(registers, &next));
  }

  /// Starts to load what a switch to this context reads first.
  void prefetch() const {
    constexpr std::ptrdiff_t line = 64;
    for (int i = 0; i < 4; ++i) __builtin_prefetch(static_cast<char*>(registers_) + i * line);
  }

 private:
  /// jump_fcontext leaves by a jump. Entering it by one too keeps the processor's stack of return
  /// addresses in step, which saves a misprediction for each frame above it (core/pingpong).
  [[gnu::always_inline]] static boost::context::detail::transfer_t jump(
      boost::context::detail::fcontext_t to, void* data) {
#if defined(__x86_64__) && !VMPI_SANITIZED
    boost::context::detail::transfer_t transfer{};
    auto* target = &boost::context::detail::jump_fcontext;
    // clang-format off
    asm volatile("lea -128(%%rsp), %%rsp\n\t"  // the red zone
                 "lea 1f(%%rip), %%rax\n\t"
                 "push %%rax\n\t"
                 "jmp *%%rcx\n"
                 "1: lea 128(%%rsp), %%rsp"
                 : "=&a"(transfer.fctx), "=&d"(transfer.data), "+D"(to), "+S"(data), "+c"(target)
                 :
                 : "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
                   "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
#if defined(__AVX512F__)
                   "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24",
                   "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
                   "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#endif
                   "cc", "memory");
    // clang-format on
    return transfer;
#else
    return boost::context::detail::jump_fcontext(to, data);
#endif
  }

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

#include "runtime/context.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#elif defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#endif

namespace vmpi {

void Context::prepare(Stack stack, Start start) {
  stack_ = stack;
  start_ = start;
#if defined(__SANITIZE_ADDRESS__)
  __asan_unpoison_memory_region(stack.data(), stack.size());
#elif defined(__SANITIZE_THREAD__)
  if (sanitizer_state_ != nullptr) __tsan_destroy_fiber(sanitizer_state_);
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
  registers_ =
      boost::context::detail::make_fcontext(stack.data() + stack.size(), stack.size(), begin);
}

void Context::begin(boost::context::detail::transfer_t transfer) {
  auto& self = *static_cast<Context*>(transfer.data);
  self.resumed(transfer);
  self.start_();
}

#if defined(__SANITIZE_ADDRESS__)

void Context::announce_switch(Context& next) {
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_.data(), next.stack_.size());
}

void Context::announce_arrival() {
  const void* bottom = nullptr;
  std::size_t size = 0;
  __sanitizer_finish_switch_fiber(sanitizer_state_, &bottom, &size);
  previous_->stack_ = {static_cast<std::byte*>(const_cast<void*>(bottom)), size};
}

#elif defined(__SANITIZE_THREAD__)

Context::~Context() {
  if (start_ != nullptr) __tsan_destroy_fiber(sanitizer_state_);
}

// Not instrumented: its entry and its exit would be recorded for different fibers.
[[gnu::no_sanitize_thread]] void Context::announce_switch(Context& next) {
  sanitizer_state_ = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(next.sanitizer_state_, 0);
}

void Context::announce_arrival() {}

#else

void Context::announce_switch(Context& /*next*/) {}
void Context::announce_arrival() {}

#endif

}  // namespace vmpi

#include "image/kernel/futex.hpp"

#include <linux/futex.h>

#include "image/machine/user.hpp"

namespace vmpi::image {
namespace {

void wake_one_anywhere(Process& process, Address address) {
  if (!process.memory.is_private(address)) host_call(SYS_futex, address, FUTEX_WAKE, 1);
  const std::lock_guard lock(process.mutex);
  futex_wake(process, address, 1);
}

void mark_owner_dead(Thread& thread, Address address) {
  std::uint32_t value = User<std::uint32_t>(address).read();
  const std::atomic_ref word(*reinterpret_cast<std::uint32_t*>(address));
  do {
    if ((value & FUTEX_TID_MASK) != static_cast<std::uint32_t>(thread.id)) return;
  } while (!word.compare_exchange_weak(value, (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED));
  wake_one_anywhere(thread.process, address);
}

void release_robust_mutexes(Thread& thread) {
  const robust_list_head head = User<robust_list_head>(thread.robust_list).read();
  Address entry = as_word(head.list.next);
  for (int count = 0; entry != thread.robust_list && count < ROBUST_LIST_LIMIT; ++count) {
    // Once it is released, the mutex may join another thread's list.
    const Address next = User<Address>(entry).read();
    mark_owner_dead(thread, entry + head.futex_offset);
    entry = next;
  }
}

}  // namespace

long futex_wait(Thread& thread, Address address, std::uint32_t expected, std::uint32_t bits) {
  Process& process = thread.process;
  const long outcome =
      thread.timed_out() ? -ETIMEDOUT
                         : thread.block(thread.wait.deadline ? Restart::never : Restart::if_asked);
  const std::lock_guard lock(process.mutex);
  FutexWait& wait = thread.futex;
  if (wait.address == 0) {
    if (User<std::uint32_t>(address).read() != expected) return -EAGAIN;
    wait = {address, bits};
    process.futex_waiters.push_back(&thread);
  }
  if (!wait.woken && outcome == must_wait) return must_wait;
  std::erase(process.futex_waiters, &thread);
  return std::exchange(wait, {}).woken ? 0 : outcome;
}

int futex_wake(Process& process, Address address, int most, std::uint32_t bits) {
  int count = 0;
  for (Thread* thread : process.futex_waiters) {
    FutexWait& wait = thread->futex;
    if (count >= most) break;
    if (wait.woken || wait.address != address || (wait.bits & bits) == 0) continue;
    wait.woken = true;
    thread->fiber->wake();
    ++count;
  }
  return count;
}

int futex_requeue(Process& process, Address from, Address to, int most) {
  int count = 0;
  for (Thread* thread : process.futex_waiters) {
    if (count >= most) break;
    if (thread->futex.woken || thread->futex.address != from) continue;
    thread->futex.address = to;
    ++count;
  }
  return count;
}

void release_futexes(Thread& thread) {
  try {
    if (thread.robust_list != 0) release_robust_mutexes(thread);
  } catch (const CallError&) {
    // The kernel too gives up on a list that leads nowhere.
  }
  if (thread.clear_id_at == 0) return;
  User<int>(thread.clear_id_at).try_write(0);
  wake_one_anywhere(thread.process, thread.clear_id_at);
}

}  // namespace vmpi::image

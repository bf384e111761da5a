#include "runtime/scheduler.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <functional>
#include <string>
#include <thread>

namespace vmpi {
namespace {

using namespace std::chrono_literals;
using Body = std::function<void(Fiber&)>;

Fiber& start(Rank& rank, Body& body) {
  Fiber& fiber = rank.spawn([](Fiber& self) { (*static_cast<Body*>(self.user()))(self); }, &body);
  rank.start(fiber);
  return fiber;
}

void run_on_every_rank(Scheduler& scheduler, Body body) {
  for (int id = 0; id < scheduler.job_size(); ++id) start(*scheduler.rank(id), body);
  scheduler.run();
}

/// Stays busy as a preemptible rank would.
void compute(Fiber& self, Duration time) {
  for (const Time end = Clock::now() + time; Clock::now() < end;) {
    if (self.worker().needs_attention()) self.attend();
  }
}

Layout all_on_first_of_two(int ranks, bool balance) {
  return {.workers = 2, .worker_of = std::vector<int>(ranks, 0), .balance = balance};
}

TEST_CASE("fibers that yield take turns in rank order") {
  Scheduler scheduler(Layout::blocks(3, 1));
  std::string order;
  run_on_every_rank(scheduler, [&](Fiber& self) {
    for (int turn = 0; turn < 2; ++turn) {
      order += std::to_string(self.rank().id());
      self.yield();
    }
  });
  CHECK(order == "012012");
}

TEST_CASE("a token passed round parked fibers on several workers is never lost") {
  constexpr int ranks = 6;
  constexpr int laps = 300;
  Scheduler scheduler(Layout::blocks(ranks, 3));
  std::atomic<int> token = 0;
  std::vector<Fiber*> fibers;
  Body body = [&](Fiber& self) {
    const int id = self.rank().id();
    for (int lap = 0; lap < laps; ++lap) {
      while (token.load() != lap * ranks + id) self.park();
      token.fetch_add(1);
      fibers[(id + 1) % ranks]->wake(self.worker());
    }
  };
  for (int id = 0; id < ranks; ++id) fibers.push_back(&start(*scheduler.rank(id), body));
  scheduler.run();
  CHECK(token.load() == ranks * laps);
}

TEST_CASE("a deadline ends a park, and is not a stall") {
  Scheduler scheduler(Layout::blocks(2, 2));
  std::atomic<int> stalls = 0;
  scheduler.on_idle = [&](bool stalled) { stalls += stalled ? 1 : 0; };
  const Time deadline = Clock::now() + 20ms;
  run_on_every_rank(scheduler, [&](Fiber& self) {
    while (Clock::now() < deadline) self.park_until(deadline);
  });
  CHECK(stalls.load() == 0);
}

TEST_CASE("a job stalls only once nothing outside can wake it") {
  Scheduler scheduler(Layout::blocks(2, 2));
  Body body = [](Fiber& self) {
    while (true) self.park();
  };
  Fiber& first = start(*scheduler.rank(0), body);
  Fiber& second = start(*scheduler.rank(1), body);
  auto event = std::make_unique<ExpectedEvent>(scheduler);
  std::atomic<bool> went_idle = false;
  std::atomic<bool> expecting = true;
  bool stalled_while_expecting = true;
  scheduler.on_idle = [&](bool stalled) {
    went_idle = true;
    if (!stalled) return;
    stalled_while_expecting = expecting;
    first.stop();
    second.stop();
  };
  const std::jthread outside([&] {
    while (!went_idle) std::this_thread::yield();
    expecting = false;
    event.reset();
  });
  scheduler.run();
  CHECK_FALSE(stalled_while_expecting);
}

TEST_CASE("an idle worker takes a rank from a busy one") {
  Scheduler scheduler(all_on_first_of_two(4, true));
  std::atomic<bool> moved = false;
  run_on_every_rank(scheduler, [&](Fiber& self) {
    while (!moved) {
      compute(self, 1ms);
      self.worker().tick();
      if (self.rank().worker().index() == 1) moved = true;
    }
  });
  CHECK(moved.load());
}

TEST_CASE("ranks stay where they are when balancing is off or they are pinned") {
  for (const bool balance : {false, true}) {
    Scheduler scheduler(all_on_first_of_two(4, balance));
    for (int id = 0; balance && id < 4; ++id) scheduler.rank(id)->pin();
    std::atomic<int> moved = 0;
    run_on_every_rank(scheduler, [&](Fiber& self) {
      for (int step = 0; step < 10; ++step) {
        compute(self, 500us);
        self.worker().tick();
        moved += self.worker().index();
      }
    });
    CHECK(moved.load() == 0);
  }
}

TEST_CASE("a lent rank goes back to its own worker") {
  Scheduler scheduler({.workers = 2, .worker_of = {0, 0, 0, 1}});
  std::atomic<bool> any_lent = false;
  std::atomic<bool> returned = false;
  run_on_every_rank(scheduler, [&](Fiber& self) {
    const bool borrower = self.rank().id() == 3;
    while (borrower && !any_lent) self.park_until(Clock::now() + 1ms);
    for (bool was_lent = false; !returned;) {
      compute(self, 200us);
      self.worker().tick();
      self.yield();
      const bool lent = !borrower && self.worker().index() == 1;
      if (lent) any_lent = true;
      if (was_lent && !lent) returned = true;
      was_lent = lent;
    }
  });
  CHECK(returned.load());
}

TEST_CASE("a rank's other fibers can always get to its worker") {
  Scheduler scheduler(Layout::blocks(1, 3));
  int visits = 0;  // touched only on the rank's worker
  Body helper = [&](Fiber& self) {
    for (int step = 0; step < 20; ++step) {
      compute(self, 200us);
      self.worker().tick();
      self.go_home();
      ++visits;
      self.yield();
    }
  };
  run_on_every_rank(scheduler, [&](Fiber& self) {
    for (int i = 0; i < 4; ++i) start(self.rank(), helper);
    helper(self);
  });
  CHECK(visits == 100);
}

}  // namespace
}  // namespace vmpi

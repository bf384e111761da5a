// One-sided calls. The "processes" of these jobs share an address space, so a rank can look at
// another's window by a route that no message orders.
#include <array>
#include <numeric>
#include <thread>

#include "api/job.hpp"

namespace vmpi::api {
namespace {

using namespace std::chrono_literals;

MPI_Win expose(const Mpi& mpi, std::span<long> memory) {
  MPI_Win win = MPI_WIN_NULL;
  mpi(&In::Win_create, memory.data(), MPI_Aint(memory.size_bytes()), int{sizeof(long)},
      MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  return win;
}

long fetch_now(const Mpi& mpi, MPI_Op op, long operand, int rank, int index, MPI_Win win) {
  long before = -1;
  mpi(&In::Fetch_and_op, &operand, &before, MPI_LONG, rank, index, op, win);
  mpi(&In::Win_flush, rank, win);
  return before;
}

void run_on_every_layout(const Program& program) {
  CHECK(run_job(Layout::blocks(6, 3), program) == std::string());
  run_processes({0, 0, 1, 1, 2, 2}, 1, program);
  run_processes({0, 1, 0, 1, 0, 1}, 2, program);
}

TEST_CASE("complete means delivered, after a flush, an unlock or a fence") {
  constexpr int scalars = 30;
  constexpr int length = 20000;  // enough for the bulk path, and for several fragments
  std::vector<std::vector<long>> memory(3, std::vector<long>(scalars + 2 * length));
  std::atomic<int> late = 0;
  run_processes({0, 1, 2}, 1, [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, memory[mpi.rank]);
    const int target = (mpi.rank + 1) % mpi.size;
    for (long round = 1; round <= 12; ++round) {
      const std::vector<long> values(length, round);
      const bool fenced = round % 3 == 0;
      fenced ? mpi(&In::Win_fence, 0, win) : mpi(&In::Win_lock, MPI_LOCK_SHARED, target, 0, win);
      mpi(&In::Put, values.data(), length, MPI_LONG, target, scalars, length, MPI_LONG, win);
      mpi(&In::Accumulate, values.data(), length, MPI_LONG, target, scalars + length, length,
          MPI_LONG, MPI_MAX, win);
      for (int i = 0; i < scalars; ++i)
        mpi(&In::Put, &round, 1, MPI_LONG, target, i, 1, MPI_LONG, win);

      if (fenced) mpi(&In::Win_fence, MPI_MODE_NOSUCCEED, win);
      if (round % 3 == 1) mpi(&In::Win_flush, target, win);
      if (round % 3 == 2) mpi(&In::Win_unlock, target, win);
      const std::vector<long>& seen = memory[fenced ? (target + 1) % mpi.size : target];
      late += std::ranges::count(seen, round) != std::ssize(seen) ? 1 : 0;
      if (round % 3 == 1) mpi(&In::Win_unlock, target, win);
      mpi(&In::Barrier, MPI_COMM_WORLD);
    }
    mpi(&In::Win_free, &win);
  });
  CHECK(late == 0);
}

TEST_CASE(
    "thousands of fetches reach their target before any answer is read, and keep their order") {
  constexpr long fetches = 5000;
  std::array<long, 2> counters{};
  std::vector<long> tickets(fetches, -1);
  long answered_early = 0;
  run_processes({0, 1}, 1, [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, std::span(&counters[mpi.rank], 1));
    if (mpi.rank == 0) {
      const long one = 1;
      mpi(&In::Win_lock, MPI_LOCK_SHARED, 1, 0, win);
      for (long& ticket : tickets)
        mpi(&In::Fetch_and_op, &one, &ticket, MPI_LONG, 1, 0, MPI_SUM, win);
      while (std::atomic_ref(counters[1]).load() != fetches) std::this_thread::yield();
      answered_early = fetches - std::ranges::count(tickets, -1);
      mpi(&In::Win_unlock, 1, win);
    }
    mpi(&In::Win_free, &win);
  });
  CHECK(answered_early == 0);
  std::vector<long> in_order(fetches);
  std::iota(in_order.begin(), in_order.end(), 0);
  CHECK((tickets == in_order));
}

TEST_CASE("a target that only computes is served, and sees the update") {
  std::array<long, 2> flags{};
  long before = -1;
  run_processes({0, 1}, 1, [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, std::span(&flags[mpi.rank], 1));
    if (mpi.rank == 0) {
      mpi(&In::Win_lock, MPI_LOCK_EXCLUSIVE, 1, 0, win);
      fetch_now(mpi, MPI_SUM, 1, 1, 0, win);
      before = fetch_now(mpi, MPI_SUM, 1, 1, 0, win);
      mpi(&In::Win_unlock, 1, win);
    }
    while (mpi.rank == 1 && std::atomic_ref(flags[1]).load() != 2) mpi.compute(50us);
    mpi(&In::Win_free, &win);
  });
  CHECK(before == 1);
}

TEST_CASE("a rank that spins on a window lets the others of its worker run") {
  // Plain functions are never preempted, so each of these loops ends only by giving way.
  std::array<long, 4> flags{};
  const auto program = [&](const Mpi& mpi) {
    long& own = flags[mpi.rank];
    MPI_Win win = expose(mpi, std::span(&own, 1));
    mpi(&In::Win_lock_all, 0, win);
    while (mpi.rank == 0 && own == 0) mpi(&In::Win_sync, win);
    while (mpi.rank == 1 && fetch_now(mpi, MPI_NO_OP, 0, 1, 0, win) == 0) continue;
    for (long seen = 0; mpi.rank == 2 && seen == 0;) {
      MPI_Request request = MPI_REQUEST_NULL;
      mpi(&In::Rget, &seen, 1, MPI_LONG, 2, 0, 1, MPI_LONG, win, &request);
      mpi(&In::Request_free, &request);
    }
    for (int turn = 0; mpi.rank == 3 && turn < 3; ++turn) mpi.fiber.yield();
    if (mpi.rank != 0) fetch_now(mpi, MPI_REPLACE, 1, mpi.rank - 1, 0, win);
    mpi(&In::Win_unlock_all, win);
    mpi(&In::Win_free, &win);
  };
  CHECK(run_job(Layout::blocks(4, 1), program) == std::string());
}

TEST_CASE("a flood of puts makes its origin wait for a target that does not answer") {
  constexpr long puts = 60000;
  std::array<long, 2> cells{};
  std::atomic<long> issued = 0;
  std::atomic<bool> deaf = false;
  long issued_unanswered = 0;
  run_processes({0, 1}, 1, [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, std::span(&cells[mpi.rank], 1));
    mpi(&In::Win_fence, 0, win);
    if (mpi.rank == 1) {
      deaf = true;
      while (issued < 10000) std::this_thread::yield();
      std::this_thread::sleep_for(50ms);
      issued_unanswered = issued;
    }
    while (!deaf) mpi.compute(50us);
    for (long i = 1; mpi.rank == 0 && i <= puts; issued = i++) {
      mpi(&In::Put, &i, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);
    }
    mpi(&In::Win_fence, 0, win);
    mpi(&In::Win_free, &win);
  });
  CHECK(issued_unanswered < puts / 2);
  CHECK(cells[1] == puts);
}

TEST_CASE("words and arrays are updated atomically against each other, by every path") {
  constexpr int turns = 400;
  std::atomic<int> wrong = 0;
  run_on_every_layout([&](const Mpi& mpi) {
    std::array<long, 3> cells{};
    const std::array<long, 3> ones{1, 1, 1};
    MPI_Datatype ends = MPI_DATATYPE_NULL;
    mpi(&In::Type_vector, 2, 1, 2, MPI_LONG, &ends);
    mpi(&In::Type_commit, &ends);
    MPI_Win win = expose(mpi, cells);
    mpi(&In::Win_lock_all, 0, win);
    for (int turn = 0; turn < turns; ++turn) {
      mpi(&In::Accumulate, ones.data(), 3, MPI_LONG, 0, 0, 3, MPI_LONG, MPI_SUM, win);
      mpi(&In::Accumulate, ones.data(), 2, MPI_LONG, 0, 0, 1, ends, MPI_SUM, win);
      mpi(&In::Accumulate, ones.data(), 1, MPI_LONG, 0, 2, 1, MPI_LONG, MPI_SUM, win);
      if (turn % 50 == 0 && mpi.rank < 2) mpi.compute(200us);
    }
    mpi(&In::Win_unlock_all, win);
    mpi(&In::Win_free, &win);
    const long each = mpi.rank == 0 ? turns * mpi.size : 0;
    wrong += cells != std::array{2 * each, each, 3 * each} ? 1 : 0;
  });
  CHECK(wrong == 0);
}

TEST_CASE("locks of every kind exclude what they should, and are all granted") {
  constexpr int turns = 60;
  std::atomic<int> wrong = 0;
  run_on_every_layout([&](const Mpi& mpi) {
    std::array<long, 2> pair{};
    MPI_Win win = expose(mpi, pair);
    for (int turn = 0; turn < turns; ++turn) {
      const int target = turn % 3;
      const int kind = (turn / 3 + mpi.rank) % 4;
      const int type = kind < 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
      kind == 3 ? mpi(&In::Win_lock_all, 0, win) : mpi(&In::Win_lock, type, target, 0, win);
      std::array<long, 2> seen{};
      for (int i = 0; i < 2; ++i) {
        mpi(&In::Get, &seen[i], 1, MPI_LONG, target, i, 1, MPI_LONG, win);
        mpi(&In::Win_flush, target, win);
        const long raised = seen[i] + 1;
        if (kind < 2) mpi(&In::Put, &raised, 1, MPI_LONG, target, i, 1, MPI_LONG, win);
        mpi.fiber.yield();
      }
      wrong += seen[0] != seen[1] ? 1 : 0;
      kind == 3 ? mpi(&In::Win_unlock_all, win) : mpi(&In::Win_unlock, target, win);
    }
    mpi(&In::Win_free, &win);
    wrong += pair[0] != (mpi.rank < 3 ? turns / 6 * mpi.size : 0) ? 1 : 0;
  });
  CHECK(wrong == 0);
}

TEST_CASE("MPI_Win_lock_all holds no later process while it waits for an earlier one") {
  std::array<long, 2> cells{};
  std::atomic<bool> asking = false;
  run_processes({0, 1}, 1, [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, std::span(&cells[mpi.rank], 1));
    if (mpi.rank == 0) mpi(&In::Win_lock, MPI_LOCK_EXCLUSIVE, 0, 0, win);
    mpi(&In::Barrier, MPI_COMM_WORLD);
    if (mpi.rank == 0) {
      while (!asking) mpi.compute(50us);
      mpi.compute(5ms);
      mpi(&In::Win_lock, MPI_LOCK_EXCLUSIVE, 1, 0, win);
      fetch_now(mpi, MPI_REPLACE, 7, 1, 0, win);
      for (int target = 0; target < 2; ++target) mpi(&In::Win_unlock, target, win);
    } else {
      asking = true;
      mpi(&In::Win_lock_all, 0, win);
      fetch_now(mpi, MPI_PROD, 2, 1, 0, win);
      mpi(&In::Win_unlock_all, win);
    }
    mpi(&In::Win_free, &win);
  });
  CHECK(cells[1] == 14);
}

TEST_CASE("a private broadcast is answered by every member, wherever it is") {
  static long global = 0;  // these ranks share it, so only the protocol shows
  std::atomic<int> result = -1;
  run_processes({0, 1}, 1, [&](const Mpi& mpi) {
    if (mpi.rank == 0) result = mpi(&In::Private_broadcast, &global, 8, MPI_COMM_WORLD);
  });
  CHECK(result == MPI_SUCCESS);
}

TEST_CASE("a deadlock report says what each wait on a window is for") {
  std::array<long, 5> cells{};
  const std::string waits = run_job(Layout::blocks(5, 2), [&](const Mpi& mpi) {
    MPI_Win win = expose(mpi, std::span(&cells[mpi.rank], 1));
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group first = MPI_GROUP_NULL;
    const int zero = 0;
    mpi(&In::Comm_group, MPI_COMM_WORLD, &world);
    mpi(&In::Group_incl, world, 1, &zero, &first);
    if (mpi.rank == 0) mpi(&In::Win_lock, MPI_LOCK_SHARED, 3, 0, win);
    if (mpi.rank == 4) mpi(&In::Win_set_name, win, "halo");
    mpi(&In::Barrier, MPI_COMM_WORLD);
    if (mpi.rank == 0) mpi(&In::Barrier, MPI_COMM_WORLD);
    if (mpi.rank == 1) mpi(&In::Win_lock, MPI_LOCK_EXCLUSIVE, 3, 0, win);
    if (mpi.rank == 2) mpi(&In::Win_start, first, 0, win);
    if (mpi.rank == 3) mpi(&In::Win_post, first, 0, win);
    if (mpi.rank == 3) mpi(&In::Win_wait, win);
    mpi(&In::Win_fence, 0, win);
  });
  CHECK(waits ==
        "MPI_Barrier on MPI_COMM_WORLD\n"
        "MPI_Win_lock for an exclusive lock on rank 3 on a window of 5 ranks\n"
        "MPI_Win_start for the MPI_Win_post of rank 0 on a window of 5 ranks\n"
        "MPI_Win_wait for 1 more MPI_Win_complete on a window of 5 ranks\n"
        "MPI_Win_fence on the window \"halo\"\n");
}

}  // namespace
}  // namespace vmpi::api

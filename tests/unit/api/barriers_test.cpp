#include <vmpi.h>

#include <array>
#include <climits>

#include "api/job.hpp"

namespace vmpi::api {
namespace {

using namespace std::chrono_literals;

constexpr int anonymous = VMPI_BARRIER_ANONYMOUS;
constexpr MPI_Status* no_status = nullptr;

std::vector<int> dealt(int ranks, int processes) {
  std::vector<int> process_of(ranks);
  for (int rank = 0; rank < ranks; ++rank) process_of[rank] = rank % processes;
  return process_of;
}

/// Seven ranks: in one process, and by each method in three, and in five of which some have one.
void run_every_way(const Program& program) {
  CHECK(run_job(Layout::blocks(7, 3), program) == std::string());
  for (const char* name : barrier_method_names) {
    for (const auto& [processes, workers] : {std::pair(3, 2), std::pair(5, 1)}) {
      ShufflingNetwork network;
      run_processes(network, *find_barrier_method(name), dealt(7, processes), workers, program);
    }
  }
}

int try_until_done(const Mpi& mpi, int id, int flags, MPI_Comm comm) {
  int code = MPI_SUCCESS;
  for (int done = 0; done == 0; std::this_thread::yield())
    code = mpi(&In::Barrier_try, id, flags, comm, &done);
  return code;
}

TEST_CASE("no rank leaves a named barrier before all have notified, while ranks change workers") {
  constexpr int rounds = 12;
  std::array<std::atomic<int>, rounds> notified{};
  std::atomic<int> wrong = 0;
  run_every_way([&](const Mpi& mpi) {
    for (int round = 0; round < rounds; ++round) {
      MPI_Comm comm = MPI_COMM_NULL;
      MPI_Request request = MPI_REQUEST_NULL;
      mpi(&In::Comm_dup, MPI_COMM_WORLD, &comm);
      if (mpi.rank == round % mpi.size) mpi.compute(300us);
      ++notified[round];
      mpi(&In::Barrier_notify, round, mpi.rank == round / 2 ? 0 : anonymous, comm);
      mpi(&In::Ibarrier, comm, &request);
      if (round % 2 == 0) {
        mpi(&In::Barrier_wait, round, 0, comm);
      } else {
        try_until_done(mpi, round, 0, comm);
      }
      wrong += notified[round] % mpi.size != 0 ? 1 : 0;
      int id = -1;
      int flags = -1;
      mpi(&In::Barrier_result, comm, &id, &flags);
      wrong += id != round || flags != 0 ? 1 : 0;
      mpi(&In::Comm_free, &comm);
      mpi(&In::Wait, &request, no_status);
    }
  });
  CHECK(wrong.load() == 0);
}

TEST_CASE("whichever two ranks disagree, all are told, and the next barrier is not affected") {
  std::atomic<int> wrong = 0;
  run_every_way([&](const Mpi& mpi) {
    mpi(&In::Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int one = 0; one < mpi.size; ++one) {
      const int other = (2 * one + 1) % mpi.size;
      const int flags = mpi.rank == one || mpi.rank == other ? 0 : anonymous;
      mpi(&In::Barrier_notify, mpi.rank == one ? INT_MAX : -1, flags, MPI_COMM_WORLD);
      const int code = mpi(&In::Barrier_wait, 0, anonymous, MPI_COMM_WORLD);
      wrong += code != (one == other ? MPI_SUCCESS : MPI_ERR_NOT_SAME) ? 1 : 0;
      mpi(&In::Barrier_notify, INT_MIN, 0, MPI_COMM_WORLD);
      wrong += mpi(&In::Barrier_wait, INT_MIN, 0, MPI_COMM_WORLD) != MPI_SUCCESS ? 1 : 0;
    }
  });
  CHECK(wrong.load() == 0);
}

TEST_CASE("every kind of barrier goes by the chosen method, once for each process") {
  const Program barriers = [](const Mpi& mpi) {
    MPI_Request request = MPI_REQUEST_NULL;
    mpi(&In::Barrier, MPI_COMM_WORLD);
    mpi(&In::Ibarrier, MPI_COMM_WORLD, &request);
    mpi(&In::Barrier_notify, 1, 0, MPI_COMM_WORLD);
    mpi(&In::Barrier_wait, 1, 0, MPI_COMM_WORLD);
    mpi(&In::Wait, &request, no_status);
  };
  const auto check = [&](BarrierMethod method, long records, long writes) {
    constexpr int with_finalize = 4;
    ShufflingNetwork network;
    run_processes(network, method, dealt(20, 5), 1, barriers);
    CHECK(network.records_sent.load() == with_finalize * records);
    CHECK(network.writes_tried.load() == with_finalize * writes);
  };
  check(BarrierMethod::messages, 15, 0);
  check(BarrierMethod::writes, 15, 15);
  check(BarrierMethod::central, 8, 0);
}

TEST_CASE("a stalled job names the barrier that a rank waits for") {
  const auto waits = run_job(Layout::blocks(3, 2), [](const Mpi& mpi) {
    if (mpi.rank == 2) return;
    mpi(&In::Barrier_notify, 42, 0, MPI_COMM_WORLD);
    mpi(&In::Barrier_wait, 42, mpi.rank == 0 ? 0 : anonymous, MPI_COMM_WORLD);
  });
  CHECK(waits ==
        "VMPI_Barrier_wait with id 42 on MPI_COMM_WORLD\n"
        "VMPI_Barrier_wait on MPI_COMM_WORLD\n"
        "MPI_Finalize\n");
}

TEST_CASE("MPI_Finalize refuses to leave a notified barrier behind") {
  std::atomic<int> refused = 0;
  run_job(Layout::blocks(3, 2), [&](const Mpi& mpi) {
    mpi(&In::Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    mpi(&In::Barrier_notify, 0, 0, MPI_COMM_WORLD);
    refused += mpi(&In::Finalize) == MPI_ERR_OTHER ? 1 : 0;
    mpi(&In::Barrier_wait, 0, 0, MPI_COMM_WORLD);
  });
  CHECK(refused.load() == 3);
}

}  // namespace
}  // namespace vmpi::api

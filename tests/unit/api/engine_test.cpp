#include <array>
#include <numeric>

#include "api/job.hpp"

namespace vmpi::api {
namespace {

using namespace std::chrono_literals;

constexpr MPI_Status* no_status = nullptr;

TEST_CASE("messages of every protocol keep their order while ranks change workers") {
  constexpr int rounds = 60;
  constexpr int burst = 6;
  std::atomic<int> wrong = 0;
  const auto length_of = [](int number) {
    return std::array{1, 1, 400, 3000, 50000, 2}[number % 6];
  };
  const auto waits = run_job(Layout::blocks(7, 2), [&](const Mpi& mpi) {
    const int to = (mpi.rank + 3) % mpi.size;
    const int from = (mpi.rank + mpi.size - 3) % mpi.size;
    std::vector<std::vector<int>> outgoing(burst);
    std::vector<int> incoming(50000);
    std::vector<MPI_Request> requests(burst);
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < burst; ++i) {
        const int number = round * burst + i;
        outgoing[i].assign(length_of(number + round), number);
        mpi(i == 3 ? &In::Issend : &In::Isend, outgoing[i].data(), length_of(number + round),
            MPI_INT, to, i % 2, MPI_COMM_WORLD, &requests[i]);
      }
      if ((mpi.rank < 4) == (round / 5 % 2 == 0)) mpi.compute(300us);
      for (int i = 0; i < burst; ++i) {
        const int number = round * burst + i;
        mpi(&In::Recv, incoming.data(), 50000, MPI_INT, i % 3 == 0 ? MPI_ANY_SOURCE : from,
            MPI_ANY_TAG, MPI_COMM_WORLD, no_status);
        wrong += incoming[0] != number || incoming[length_of(number + round) - 1] != number ? 1 : 0;
      }
      mpi(&In::Waitall, burst, requests.data(), no_status);
    }
  });
  CHECK(waits == std::string());
  CHECK(wrong.load() == 0);
}

TEST_CASE("collectives are right on new communicators while ranks change workers") {
  std::atomic<int> wrong = 0;
  const auto waits = run_job(Layout::blocks(11, 3), [&](const Mpi& mpi) {
    for (int round = 0; round < 40; ++round) {
      MPI_Comm half = MPI_COMM_NULL;
      int size = 0;
      int rank = 0;
      mpi(&In::Comm_split, MPI_COMM_WORLD, (mpi.rank + round) % 3 == 0 ? 1 : 0, -mpi.rank, &half);
      mpi(&In::Comm_size, half, &size);
      mpi(&In::Comm_rank, half, &rank);
      const int count = round % 2 == 0 ? 3 : 5000;
      std::vector<long> values(count, rank + round);
      std::vector<long> sums(count);
      std::array<MPI_Request, 3> requests{};
      int word = rank == round % size ? round : -1;
      mpi(&In::Iallreduce, values.data(), sums.data(), count, MPI_LONG, MPI_SUM, half,
          requests.data());
      mpi(&In::Ibarrier, half, &requests[1]);
      mpi(&In::Ibcast, &word, 1, MPI_INT, round % size, half, &requests[2]);
      if (mpi.rank / 4 == round / 4 % 3) mpi.compute(300us);
      std::vector<int> exchanged(size, rank);
      mpi(&In::Alltoall, MPI_IN_PLACE, 1, MPI_INT, exchanged.data(), 1, MPI_INT, half);
      int prefix = 0;
      mpi(&In::Scan, &rank, &prefix, 1, MPI_INT, MPI_SUM, half);
      mpi(&In::Comm_free, &half);
      mpi(&In::Waitall, 3, requests.data(), no_status);

      std::vector<int> ranks(size);
      std::iota(ranks.begin(), ranks.end(), 0);
      const bool right = sums == std::vector<long>(count, size * (size - 1) / 2 + size * round) &&
                         word == round && exchanged == ranks && prefix == rank * (rank + 1) / 2;
      wrong += right ? 0 : 1;
    }
  });
  CHECK(waits == std::string());
  CHECK(wrong.load() == 0);
}

TEST_CASE("a stalled job says what each rank waits for") {
  const auto waits = run_job(Layout::blocks(4, 2), [](const Mpi& mpi) {
    int word = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (mpi.rank == 0) mpi(&In::Recv, &word, 1, MPI_INT, 1, 7, MPI_COMM_WORLD, no_status);
    if (mpi.rank == 1) mpi(&In::Issend, &word, 1, MPI_INT, 0, 8, MPI_COMM_WORLD, &request);
    if (mpi.rank == 1) mpi(&In::Wait, &request, no_status);
    if (mpi.rank == 2) mpi(&In::Barrier, MPI_COMM_WORLD);
  });
  CHECK(waits ==
        "MPI_Recv from rank 1 with tag 7 on MPI_COMM_WORLD\n"
        "MPI_Wait for a send to rank 0 with tag 8 on MPI_COMM_WORLD\n"
        "MPI_Barrier on MPI_COMM_WORLD\n"
        "MPI_Finalize\n");
}

TEST_CASE("ranks that call different collectives all get an error") {
  std::atomic<int> told = 0;
  run_job(Layout::blocks(3, 2), [&](const Mpi& mpi) {
    std::array<double, 2> values{};
    mpi(&In::Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int code = mpi(&In::Allreduce, MPI_IN_PLACE, values.data(), mpi.rank == 1 ? 2 : 1,
                         MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    told += code == MPI_ERR_NOT_SAME ? 1 : 0;
  });
  CHECK(told.load() == 3);
}

}  // namespace
}  // namespace vmpi::api

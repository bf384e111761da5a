#include <array>
#include <numeric>

#include "api/job.hpp"

namespace vmpi::api {
namespace {

using namespace std::chrono_literals;

constexpr MPI_Status* no_status = nullptr;

void run_on_every_layout(int ranks, const Program& program) {
  CHECK(run_job(Layout::blocks(ranks, 3), program) == std::string());
  std::vector<int> blocks;
  std::vector<int> cyclic;
  for (int rank = 0; rank < ranks; ++rank) {
    blocks.push_back(rank / 4);
    cyclic.push_back(rank % 2);
  }
  run_processes(blocks, 1, program);
  run_processes(cyclic, 2, program);
}

TEST_CASE("messages of every protocol keep their order while ranks change workers") {
  constexpr int rounds = 30;
  constexpr int burst = 6;
  std::atomic<int> wrong = 0;
  const auto length_of = [](int number) {
    return std::array{1, 1, 400, 3000, 50000, 2}[number % 6];
  };
  run_on_every_layout(7, [&](const Mpi& mpi) {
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

  CHECK(wrong.load() == 0);
}

TEST_CASE("collectives are right on new communicators while ranks change workers") {
  std::atomic<int> wrong = 0;
  run_on_every_layout(11, [&](const Mpi& mpi) {
    for (int round = 0; round < 24; ++round) {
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

  CHECK(wrong.load() == 0);
}

TEST_CASE("collectives send once to each process, however many ranks it has") {
  const auto records_for = [](int ranks, const Program& collective) {
    std::vector<int> cyclic(ranks);
    for (int rank = 0; rank < ranks; ++rank) cyclic[rank] = rank % 3;
    return run_processes(cyclic, 1, collective) -
           run_processes(cyclic, 1, [](const Mpi& /*mpi*/) {});
  };
  const Program barrier = [](const Mpi& mpi) { mpi(&In::Barrier, MPI_COMM_WORLD); };
  const Program bcast = [](const Mpi& mpi) {
    int word = 0;
    mpi(&In::Bcast, &word, 1, MPI_INT, 4, MPI_COMM_WORLD);
  };
  const Program allreduce = [](const Mpi& mpi) {
    int word = 0;
    mpi(&In::Allreduce, MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  };
  CHECK(records_for(40, barrier) == 6);
  CHECK(records_for(40, bcast) == 2);
  CHECK(records_for(40, allreduce) == 4);
}

TEST_CASE("a send that no receive has matched is cancelled") {
  std::atomic<int> cancelled = 0;
  run_on_every_layout(6, [&](const Mpi& mpi) {
    int flag = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    mpi(&In::Issend, &flag, 1, MPI_INT, (mpi.rank + 3) % mpi.size, 0, MPI_COMM_WORLD, &request);
    mpi(&In::Cancel, &request);
    mpi(&In::Wait, &request, &status);
    mpi(&In::Test_cancelled, &status, &flag);
    cancelled += flag;
  });
  CHECK(cancelled.load() == 18);
}

TEST_CASE("a send is cancelled although its receiver has no such communicator yet, or any more") {
  std::atomic<int> cancelled = 0;
  run_on_every_layout(6, [&](const Mpi& mpi) {
    const bool sends = mpi.rank < 3;
    const int peer = (mpi.rank + 3) % 6;
    int word = mpi.rank;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    const auto offer = [&] { mpi(&In::Issend, &word, 1, MPI_INT, peer, 0, comm, &request); };
    const auto withdraw = [&] {
      int flag = 0;
      MPI_Status status;
      mpi(&In::Cancel, &request);
      mpi(&In::Wait, &request, &status);
      mpi(&In::Test_cancelled, &status, &flag);
      cancelled += flag;
    };
    if (sends) {
      mpi(&In::Comm_dup, MPI_COMM_WORLD, &comm);
      offer();
      withdraw();
      mpi(&In::Send, &word, 1, MPI_INT, peer, 0, comm);
      offer();
    }
    mpi(&In::Barrier, MPI_COMM_WORLD);
    if (!sends) {
      mpi(&In::Comm_dup, MPI_COMM_WORLD, &comm);
      mpi(&In::Recv, &word, 1, MPI_INT, peer, 0, comm, no_status);
      cancelled += word == peer ? 0 : 1000;
      mpi(&In::Comm_free, &comm);
    }
    mpi(&In::Barrier, MPI_COMM_WORLD);
    if (sends) withdraw();
  });
  CHECK(cancelled.load() == 18);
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

TEST_CASE("a stalled barrier of two shows nothing of its messages") {
  const auto waits = run_job(Layout::blocks(2, 2), [](const Mpi& mpi) {
    if (mpi.rank == 0) mpi(&In::Barrier, MPI_COMM_WORLD);
  });
  CHECK(waits == "MPI_Barrier on MPI_COMM_WORLD\nMPI_Finalize\n");
}

TEST_CASE("ranks that call different collectives all get an error") {
  std::atomic<int> told = 0;
  const auto reduce = [&](const Mpi& mpi, int count, MPI_Op op) {
    std::array<double, 2> values{};
    mpi(&In::Comm_set_errhandler, MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int code =
        mpi(&In::Allreduce, MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, op, MPI_COMM_WORLD);
    told += code == MPI_ERR_NOT_SAME ? 1 : 0;
  };
  run_job(Layout::blocks(3, 1),
          [&](const Mpi& mpi) { reduce(mpi, mpi.rank == 1 ? 2 : 1, MPI_SUM); });
  run_job(Layout::blocks(3, 2),
          [&](const Mpi& mpi) { reduce(mpi, 2, mpi.rank == 1 ? MPI_MAX : MPI_SUM); });
  CHECK(told.load() == 6);
}

}  // namespace
}  // namespace vmpi::api

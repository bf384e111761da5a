// Prints a line that depends on the C++ runtime's state, and another from a static destructor.
#include <mpi.h>

#include <condition_variable>
#include <iostream>
#include <stdexcept>
#include <thread>

namespace {

struct Farewell {
  ~Farewell() { std::cout << std::dec << "farewell from " << rank << '\n'; }
  int rank = -1;
} farewell;

int pass_through_thread(int value) {
  std::mutex mutex;
  std::condition_variable changed;
  int result = -1;
  std::unique_lock lock(mutex);
  const std::jthread thread([&] {
    const std::lock_guard inner(mutex);
    result = value;
    changed.notify_one();
  });
  changed.wait(lock, [&] { return result >= 0; });
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &farewell.rank);
  if (farewell.rank == 1) std::cout << std::hex;
  try {
    try {
      throw std::runtime_error(std::to_string(pass_through_thread(farewell.rank)));
    } catch (...) {
      MPI_Barrier(MPI_COMM_WORLD);  // every rank has an exception in hand
      throw;
    }
  } catch (const std::runtime_error& error) {
    std::cout << error.what() << " writes " << 255 << '\n';
  }
  return MPI_Finalize();
}

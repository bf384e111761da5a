// Rank images: what the rest of vmpi sees of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/host.hpp"

namespace vmpi {
class Scheduler;
}

namespace vmpi::image {

/// What every rank starts as.
struct Program {
  std::string path;  ///< an ELF file or a #! script; not looked up in PATH
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::uint64_t stack_limit = 0;  ///< what ranks see as RLIMIT_STACK; may be RLIM_INFINITY
};

/// Two words that each rank finds in its slot, through the auxiliary vector entry `aux_type`.
struct Gate {
  std::uint64_t aux_type = 0;
  std::array<const void*, 2> words{};
};

/// A file mapped in a rank's slot.
struct MappedFile {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::uint64_t offset = 0;
  std::string path;
};

/// A rank's death by a signal.
struct Crash {
  int signal = 0;
  std::uintptr_t fault_address = 0;
  bool stack_overflow = false;
  std::size_t stack_size = 0;
  /// In DWARF's order: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip. The address may be
  /// in the engine, if the rank gave an MPI call a bad buffer.
  std::array<std::uint64_t, 17> registers{};
  std::vector<MappedFile> files;
  /// The rank that the registers and files are of, if it is another: one that met this rank's bad
  /// buffer while it moved a message.
  std::optional<int> met_by;
};

enum class Stream { output, error };

/// Where ranks' output and endings go. Called on any thread, inside an EngineScope.
class Observer {
 public:
  /// Bytes that the rank, or a child of it, wrote to the standard streams it started with.
  virtual void wrote(int rank, Stream stream, std::string_view bytes) = 0;

  /// A rank ends with exactly one of these two. Its memory stays mapped.
  virtual void exited(int rank, int status) = 0;
  virtual void crashed(int rank, const Crash& crash) = 0;

  /// Something the user must know to make sense of what the rank does next: its slot is full, say.
  virtual void notice(int rank, std::string_view text) = 0;

 protected:
  ~Observer() = default;
};

/// Empty if this machine can run images; otherwise the reason why not.
std::string why_unsupported();

/// Empty if the program at `path` can be an image; otherwise the reason, such as not being PIE.
/// Throws std::runtime_error, with a one-line reason, if the kernel could not run it either.
std::string why_not_an_image(const std::string& path);

/// The images of this process's ranks. There is at most one of these in a process, whose own
/// RLIMIT_STACK was small when it started, so that the kernel mapped all of it above the slots.
class Images {
 public:
  /// Throws std::runtime_error, with a one-line reason, if the ranks cannot fit the limits.
  Images(Scheduler& scheduler, Program program, Observer& observer);
  ~Images();

  /// Gives the rank a fiber that loads and runs the program once the scheduler runs.
  /// Rank 0 reads this process's standard input; the others read an empty one.
  void start(int rank, const Gate& gate, std::vector<std::string> extra_environment);

  /// For Scheduler::run.
  [[nodiscard]] Host& host();

  /// Sends a signal to each rank, as kill(2) would. From any thread, but not a signal handler.
  void signal_all(int signal);

  /// Passes on what ranks' children have written so far. Call it before the process ends.
  void drain_output();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vmpi::image

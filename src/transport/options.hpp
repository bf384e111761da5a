#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "support/clock.hpp"

namespace vmpi {

/// Random bits that every process of a job knows, and nobody else.
using Secret = std::array<std::uint64_t, 2>;

/// The value of VMPI_TEST_SHUFFLE, if it is set. Throws std::runtime_error if it is no number.
std::optional<std::uint64_t> shuffle_seed_from_environment();

struct NetworkOptions {
  /// A libfabric provider. "tcp" is the best TCP provider installed, and "" the best of all.
  std::string provider{};

  /// Whether every process is on this host. If so, nothing listens beyond loopback.
  bool one_host = true;

  /// For a job on several hosts: an interface's name or address, or "" for the provider's choice.
  std::string interface {};

  Secret secret{};

  /// Whether Worker::interrupt reaches a rank that computes. If not, as in native mode, a record
  /// is never held back in the hope of more.
  bool interruptible = true;

  /// Whether Port::try_write is to use RDMA, if the provider can. If not, no memory is open to
  /// peers.
  bool writes = false;

  /// How long a process may be silent before it counts as lost.
  Duration silence_limit = std::chrono::seconds(5);

  /// For tests: a seed with which to reorder and delay all that is sent.
  std::optional<std::uint64_t> shuffle = shuffle_seed_from_environment();

  /// Bulk transfers go in pieces of this size, or less if the provider says so.
  std::size_t largest_piece = std::size_t{1} << 30;

  /// For tests: registers buffers as RDMA hardware requires, even if the provider does not.
  bool always_register = false;
};

}  // namespace vmpi

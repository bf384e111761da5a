#pragma once

#include <cstdint>

#include "datatypes/buffer.hpp"
#include "runtime/port.hpp"

namespace vmpi {

/// Names a communicator's traffic. It is the same at every member.
enum class ContextId : std::uint64_t {};

/// The program's tags are never negative. The engine's own, which no wildcard matches, are this
/// one and those just above it.
inline constexpr int first_internal_tag = INT32_MIN;

/// More than any address space holds.
inline constexpr std::int64_t max_message_bytes = std::int64_t{1} << 54;

enum class Protocol : std::uint8_t {
  eager,        ///< the data comes with the envelope
  offer,        ///< an Offer comes, and the data waits at the sender
  synchronous,  ///< the same, and only a receive may take the data
  withdrawal,   ///< an Offer comes, whose sender wants to cancel it
};

struct Envelope {
  ContextId context{};
  std::int64_t bytes = 0;
  int source = 0;  ///< in the communicator
  int tag = 0;
  std::uint32_t sequence = 0;  ///< counts from this source to this destination in this context
  Protocol protocol = Protocol::eager;
};

/// Data that waits at its sender, and whom to tell when it has been taken.
struct Offer {
  int sender = 0;  ///< in the world
  std::uint32_t request = 0;
  Buffer data;  ///< empty if the sender is in another process
};

/// Tells a sender that its offer has been taken, or is cancelled.
struct Receipt {
  std::uint32_t request = 0;
  bool cancelled = false;
};

/// Tells a sender to send its offer's data to another process.
struct Pull {
  std::uint32_t request = 0;
  Place from;
  std::int64_t bytes = 0;
  std::uint64_t ticket = 0;
};

}  // namespace vmpi

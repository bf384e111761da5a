#pragma once

#include <rdma/fi_endpoint.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "support/clock.hpp"
#include "support/list.hpp"
#include "transport/descriptor.hpp"
#include "transport/provider.hpp"
#include "transport/wire.hpp"

namespace vmpi::transport {

/// A send or a receive: of a packet, or of a piece of a bulk transfer, which is matched by its tag.
/// Or a write of a packet's bytes into the peer's memory.
struct Operation {
  enum class Type : std::uint8_t { send_packet, send_piece, receive_packet, receive_piece, write };

  fi_context2 context{};  ///< the provider's; first, so that its address is the operation's
  Type type = Type::send_packet;
  int peer = 0;
  std::span<std::byte> buffer;
  std::uint64_t tag = 0;
  RemoteAddress target;
  Owned<fid_mr> region;  ///< null unless the provider needs buffers registered

  int error = 0;  ///< when it has ended: libfabric's code, positive
  std::size_t received = 0;

  Link<Operation> link;
};

using Operations = List<Operation, &Operation::link>;

/// A reliable, unordered libfabric endpoint in a domain of its own, for one thread at a time.
/// Every call needs an EngineScope. An `int` result is zero or libfabric's code, positive;
/// FI_EAGAIN asks for another try after `collect`.
class Endpoint {
 public:
  /// In a Quarantine. Throws std::runtime_error.
  Endpoint(const Provider& provider, bool always_register);

  /// Ends all operations, so that their buffers may go.
  void shut() { endpoint_.reset(); }

  [[nodiscard]] std::string address() const;
  [[nodiscard]] std::size_t inject_size() const { return inject_size_; }

  /// How many of each may be posted at once.
  [[nodiscard]] int send_limit() const { return send_limit_; }
  [[nodiscard]] int receive_limit() const { return receive_limit_; }

  int resolve(const std::string& address, fi_addr_t& resolved);

  /// Registers the operation's buffer, if that is needed and not yet done.
  int enroll(Operation& operation);

  /// Memory that peers may write, for as long as this is kept.
  struct Exposure {
    Owned<fid_mr> region;  ///< null if the provider refused
    RemoteAddress start;
  };
  Exposure expose(std::span<std::byte> memory);

  /// Sends or writes a packet of at most `inject_size` bytes, which needs no completion.
  int inject(const Operation& packet, fi_addr_t to);

  /// Starts an operation. Receives take from any sender.
  int post(Operation& operation, fi_addr_t to = FI_ADDR_UNSPEC);

  /// Lets the provider work, and adds operations that have ended to `ended`.
  int collect(Operations& ended);

  /// Whether traffic ends a `wait`.
  [[nodiscard]] bool wakes() const { return wait_descriptor_ >= 0; }
  [[nodiscard]] bool wakes_for_writes() const { return provider_.writes_wake(); }

  /// Must be true before a `wait` of any length. It lets the provider work.
  bool may_block();

  /// Sleeps for `limit` at most, and may return early. Returns whether the bell is ringing.
  bool wait(const Bell& bell, Duration limit);

 private:
  [[nodiscard]] fi_info& info() const { return provider_.info(); }
  void open_queue();
  int register_memory(std::span<std::byte> memory, std::uint64_t access, std::uint64_t key,
                      Owned<fid_mr>& region);

  const Provider& provider_;
  bool registers_;
  std::size_t inject_size_;
  int send_limit_;
  int receive_limit_;
  std::uint64_t tag_mask_;
  std::uint64_t next_key_ = 0;
  int wait_descriptor_ = -1;
  Owned<fid_domain> domain_;
  Owned<fid_wait> wait_set_;
  Owned<fid_cq> queue_;
  Owned<fid_av> addresses_;
  Owned<fid_ep> endpoint_;
};

}  // namespace vmpi::transport

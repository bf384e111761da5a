#pragma once

#include <array>
#include <cstddef>

#include "transport/endpoint.hpp"
#include "transport/wire.hpp"

namespace vmpi::transport {

struct Packet : Operation {
  Packet() : bytes(std::make_unique_for_overwrite<std::byte[]>(max_packet)) {}
  ~Packet() { region.reset(); }

  std::unique_ptr<std::byte[]> bytes;  ///< pages that small packets never touch cost nothing
  Link<Packet> pool_link;
};

/// Owns an endpoint's packets, and keeps a few spare ones, registered, for reuse.
class PacketPool {
 public:
  PacketPool() = default;
  PacketPool(const PacketPool&) = delete;
  PacketPool& operator=(const PacketPool&) = delete;
  ~PacketPool() {
    while (Packet* packet = all_.pop()) delete packet;
  }

  /// Its buffer is the whole of its bytes.
  Packet& take(Operation::Type type) {
    Packet& packet = spare_count_ > 0 ? *spare_[--spare_count_] : make();
    packet.type = type;
    packet.buffer = {packet.bytes.get(), max_packet};
    return packet;
  }

  /// Inside an EngineScope.
  void give(Packet& packet) {
    if (spare_count_ < spare_.size()) {
      spare_[spare_count_++] = &packet;
    } else {
      all_.remove(packet);
      delete &packet;
    }
  }

 private:
  Packet& make() {
    auto* packet = new Packet;
    all_.push(*packet);
    return *packet;
  }

  List<Packet, &Packet::pool_link> all_;
  std::array<Packet*, 64> spare_{};
  std::size_t spare_count_ = 0;
};

}  // namespace vmpi::transport

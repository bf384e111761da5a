#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "matching/endpoint.hpp"

namespace vmpi {

/// A transfer to or from another process. It deletes itself when it is over. Private to matching.
class Bulk : public Task {
 public:
  /// Each completes the request when the transfer is over.
  static void send(Worker& here, Endpoint& endpoint, Request& request, const Pull& pull);
  static void receive(Worker& here, Endpoint& endpoint, Request& request, const Offer& offer,
                      std::int64_t bytes);

  void run(Worker& here) final;

 protected:
  Bulk(Endpoint& endpoint, const Buffer& buffer, std::int64_t bytes);
  virtual ~Bulk() = default;
  virtual void finish(Worker& here) = 0;

  Endpoint& endpoint_;
  std::span<std::byte> data_;
  std::unique_ptr<std::byte[]> staging_;  ///< for a buffer that is not contiguous
};

/// Brings the data of a message that has no receive yet into the message's own memory.
class Fetch final : public Bulk {
 public:
  Fetch(Worker& here, Endpoint& endpoint, Message& message);

  // What has become of the message meanwhile.
  Request* receive = nullptr;
  bool unwanted = false;

 private:
  void finish(Worker& here) override;

  Message& message_;
};

}  // namespace vmpi

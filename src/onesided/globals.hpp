// Private broadcast: writing one rank's global variable into the others' own copies.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "communicators/communicator.hpp"
#include "onesided/modules.hpp"
#include "onesided/router.hpp"

namespace vmpi::onesided {

/// One rank's global variables, as other ranks write to them.
class Globals {
 public:
  Globals(Router& router, Endpoint& endpoint) : router_(router), endpoint_(endpoint) {}

  /// For MPI_Init. Until then the rank may be loading, or its constructors running, so writes wait.
  void open(Worker& here, const Loader& loader);

  /// Makes an inactive request for a PrivateBroadcast. Needs an EngineScope. Fails unless the
  /// bytes are within the writable data of one of the rank's modules.
  Request& broadcast(Communicator& communicator, Bytes global);

  /// Each returns false for a record that no rank can have sent.
  bool accept(Worker& here, const Global& global);
  bool accept(Worker& here, const GlobalReplyRecord& reply);

 private:
  struct Early {
    GlobalRecord record;
    std::vector<std::byte> data;
  };

  void write(Worker& here, const GlobalRecord& record, Bytes data);

  Router& router_;
  Endpoint& endpoint_;
  std::optional<Loader> loader_;
  std::vector<Early> early_;
};

/// Sends the bytes to each other member, a bounded amount at a time, and counts their answers.
class PrivateBroadcast final : public Operation {
 public:
  PrivateBroadcast(Router& router, Communicator& communicator, const Module& module, Bytes global);

  void start(Worker& here) override { run(here); }
  void run(Worker& here) override;

  /// The lowest world rank that has not loaded the module, and the module's path.
  [[nodiscard]] std::optional<int> refused_by() const { return refused_by_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] int unanswered() const { return unanswered_; }

 private:
  friend class Globals;

  Router& router_;
  Communicator& communicator_;
  GlobalRecord record_;
  std::string path_;
  Bytes global_;
  int member_ = 0;  // to which the next fragment goes
  std::size_t position_ = 0;
  int unanswered_ = 0;
  std::optional<int> refused_by_;  // in the world
};

}  // namespace vmpi::onesided

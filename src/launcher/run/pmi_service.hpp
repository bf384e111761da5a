#pragma once

#include <vector>

#include "bootstrap/pmi_server.hpp"
#include "launcher/run/native_watch.hpp"

namespace vmpi::launcher {

/// The sockets through which the keeper's processes find each other, and a thread to answer them.
class PmiService final : bootstrap::PmiServer::Listener {
 public:
  /// `watch` is null unless the processes are native ranks.
  PmiService(int process_count, NativeWatch* watch)
      : server_(process_count, *this), watch_(watch) {}

  /// Returns the next process's end of its socket.
  int open_socket();
  void start();

 private:
  void serve();
  bool read_from(int process);

  void reply(int process, const std::string& line) override;
  void joined(int process) override;
  void finished(int process) override;
  void handed_in(int status, const std::string& report) override;

  bootstrap::PmiServer server_;
  NativeWatch* watch_;
  std::vector<int> sockets_;
};

}  // namespace vmpi::launcher

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bootstrap/pmi_wire.hpp"

namespace vmpi::bootstrap {

/// vmpirun's end of the PMI-1 connections to the processes that it starts. It knows the commands
/// that PmiClient uses, and does no input or output itself.
class PmiServer {
 public:
  class Listener {
   public:
    virtual void reply(int process, const std::string& line) = 0;

    /// These come before the reply, so before anything that the process does next.
    virtual void joined(int process) = 0;
    virtual void finished(int process) = 0;
    virtual void handed_in(int status, const std::string& report) = 0;

   protected:
    ~Listener() = default;
  };

  PmiServer(int process_count, Listener& listener)
      : listener_(listener), readers_(process_count), in_barrier_(process_count) {}

  /// Throws std::runtime_error if the bytes are not such commands.
  void receive(int process, std::string_view bytes);

 private:
  void serve(int process, const PmiLine& request);
  void enter_barrier(int process);

  Listener& listener_;
  std::vector<PmiReader> readers_;
  std::vector<bool> in_barrier_;
  std::map<std::string, std::string, std::less<>> store_;
};

}  // namespace vmpi::bootstrap

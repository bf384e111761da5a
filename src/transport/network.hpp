#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/port.hpp"
#include "transport/bootstrap.hpp"
#include "transport/control_handler.hpp"
#include "transport/options.hpp"

namespace vmpi {

class Scheduler;

/// Totals over a process's ports. Nothing is under way in a job if two rounds of these, summed
/// over its processes, are the same, with as many records read as sent and no transfer.
struct Traffic {
  std::uint64_t records_sent = 0;
  std::uint64_t records_read = 0;
  std::uint64_t transfers_in_progress = 0;

  bool operator==(const Traffic&) const = default;
};

/// This process's connection to the others of its job: a Port for each worker, and a control line.
/// Use it in this order: construct, `listen` and `attach`, Scheduler::run, `close`. Destroy it
/// before the scheduler, the reader and the handler.
class Network {
 public:
  /// Loads libfabric and exchanges addresses, together with every other process. If one fails,
  /// all throw a std::runtime_error of one line. The environment and signal dispositions change
  /// during the call and are put back, so no other thread should use them meanwhile.
  Network(Bootstrap& bootstrap, int workers, const NetworkOptions& options);

  /// Without `close` first, the other processes take this one for lost.
  ~Network();

  [[nodiscard]] int process() const;
  [[nodiscard]] int process_count() const;
  [[nodiscard]] int worker_count(int process) const;

  /// libfabric's name for the provider that carries the ports' traffic.
  [[nodiscard]] const std::string& provider() const;

  /// Gives each worker its port.
  void attach(Scheduler& scheduler, RecordReader& reader);

  /// Messages and failures are kept until this is called.
  void listen(ControlHandler& handler);

  /// Sends a message of any length over the control line, to any process, this one included.
  /// From any thread, inside an EngineScope. Never blocks.
  void send(int process, std::string_view message);

  /// From any thread.
  [[nodiscard]] Traffic traffic() const;

  /// For when the workers have stopped. Keeps sending until every process has called it, so that
  /// all that was sent before is delivered; records that come for this process are dropped.
  /// Returns false as soon as a failure is known. The handler is not called after the return.
  bool close();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Removes the shared-memory files of a process that ended without destroying its Network.
/// It does not load libfabric.
void remove_network_files(pid_t process);

}  // namespace vmpi

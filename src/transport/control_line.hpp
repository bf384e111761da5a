#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "transport/control_handler.hpp"
#include "transport/courier.hpp"

namespace vmpi::transport {

/// An endpoint and a thread for job control, and for noticing that a process is gone.
///
/// Each process sends heartbeats to the next, in a ring. Whoever misses them, or meets an error,
/// tells everyone. To close, each process waits for the receipts of all it has sent and then tells
/// process 0, which releases them all when it has heard from all.
class ControlLine {
 public:
  /// In a Quarantine.
  ControlLine(const Provider& provider, const NetworkOptions& options, const Directory& peers,
              int process);
  ~ControlLine() { stop(); }

  [[nodiscard]] Endpoint& endpoint() { return courier_.endpoint(); }

  /// Once the directory is complete.
  void start();
  void stop();

  // From any thread.
  void listen(ControlHandler& handler);
  void send(int process, std::string_view message);
  void report(int process, std::string reason);
  void begin_closing();

  /// Whether the job closed in good order, or nothing if that is still open after `patience`.
  std::optional<bool> await_outcome(Duration patience);

 private:
  struct Note {
    int process;
    std::string text;
  };
  struct Failure : Note {
    int periods_to_wait;
  };
  struct Peer {
    std::uint32_t next_to_send = 0;
    std::uint32_t next_to_handle = 0;
    std::map<std::uint32_t, std::pair<Kind, std::string>> early;
    std::string message;
  };
  enum class Stage { open, closing, finished, released };

  /// What other threads ask of this one.
  struct Orders {
    std::vector<Note> messages;
    std::vector<Note> errors;
    ControlHandler* handler = nullptr;
    bool close = false;
    bool stop = false;
  };

  void order(auto change);
  void run();
  bool take_orders();
  void transmit(int process, Kind kind, std::string_view bytes = {});
  void transmit_message(int process, std::string_view message);
  bool read(int from, const Record& record);
  bool handle(int from, Kind kind, const std::string& bytes);
  void on_period();
  void watch_neighbour();
  void declare(int process, const std::string& reason);
  void deliver();
  void go_on_closing();
  void conclude(bool success);

  const Directory& directory_;
  const int process_;
  const int silence_limit_;  // in periods

  std::mutex mutex_;
  std::condition_variable concluded_;
  Orders orders_;
  std::optional<bool> outcome_;

  // The thread's own.
  Courier courier_;
  ControlHandler* handler_ = nullptr;
  std::map<int, Peer> peers_;
  std::vector<Note> messages_;
  std::vector<Failure> suspicions_;
  std::vector<Failure> failures_;
  std::set<int> lost_;
  std::uint64_t receipts_due_ = 0;
  unsigned periods_ = 0;
  int silent_periods_ = 0;
  Stage stage_ = Stage::open;
  int finished_processes_ = 0;
  Time leave_by_;

  std::thread thread_;
};

}  // namespace vmpi::transport

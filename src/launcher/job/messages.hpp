// What the members of a job report to its coordinator, and what it orders them to do.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace vmpi::launcher {

struct Wait {
  int rank = 0;
  std::string what;  ///< empty if the rank is not in MPI
  auto fields() { return std::tie(rank, what); }
};

namespace report {

struct Wrote {
  int rank = 0;
  bool error_stream = false;
  std::string bytes;
  auto fields() { return std::tie(rank, error_stream, bytes); }
};
struct Notice {
  int rank = 0;
  std::string text;
  auto fields() { return std::tie(rank, text); }
};
struct Exited {
  int rank = 0;
  int status = 0;
  bool initialized = false;
  bool finalized = false;
  auto fields() { return std::tie(rank, status, initialized, finalized); }
};
struct Aborted {
  int rank = 0;
  int code = 0;
  std::string reason;
  auto fields() { return std::tie(rank, code, reason); }
};
struct Crashed {
  int rank = 0;
  int signal = 0;
  bool in_engine = false;
  auto fields() { return std::tie(rank, signal, in_engine); }
};
/// A signal from outside is ending the job.
struct Interrupted {
  int signal = 0;
  auto fields() { return std::tie(signal); }
};
/// The answer to a RollCall, if a rank is waiting in MPI.
struct Waiting {
  static auto fields() { return std::tie(); }
};
/// The answer to TakeCensus.
struct Census {
  bool stalled = false;  ///< only a record from another process could wake a rank
  std::uint64_t records_sent = 0;
  std::uint64_t records_read = 0;
  std::vector<Wait> waits;
  auto fields() { return std::tie(stalled, records_sent, records_read, waits); }
};
/// The answer to Stop, after the last output.
struct Stopped {
  std::string crash;  ///< described, if that was asked for
  auto fields() { return std::tie(crash); }
};

}  // namespace report

namespace order {

/// So many bytes of output have been written.
struct Credit {
  std::uint64_t bytes = 0;
  auto fields() { return std::tie(bytes); }
};
struct Signal {
  int signal = 0;
  auto fields() { return std::tie(signal); }
};
struct RollCall {
  bool first = false;  ///< then it only makes the engine forget earlier polls
  auto fields() { return std::tie(first); }
};
struct TakeCensus {
  bool with_waits = false;
  auto fields() { return std::tie(with_waits); }
};
struct Stop {
  int crashed_rank = -1;
  auto fields() { return std::tie(crashed_rank); }
};
struct Leave {
  int status = 0;
  bool together = false;  ///< false if a process is lost, so that no barrier would end
  auto fields() { return std::tie(status, together); }
};

}  // namespace order

using Report =
    std::variant<report::Wrote, report::Notice, report::Exited, report::Aborted, report::Crashed,
                 report::Interrupted, report::Waiting, report::Census, report::Stopped>;
using Order = std::variant<order::Credit, order::Signal, order::RollCall, order::TakeCensus,
                           order::Stop, order::Leave>;
using Message = std::variant<Report, Order>;

std::string encode(Message message);

/// Nothing unless `bytes` is what `encode` makes, with every `rank` below `ranks`.
std::optional<Message> decode(std::string_view bytes, int ranks);

}  // namespace vmpi::launcher

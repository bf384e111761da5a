// What one-sided communication sends from rank to rank: plain structures with no padding, like
// those of matching/records.hpp. All are of RecordKind::onesided, with their Verb as the detail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "matching/records.hpp"
#include "onesided/strips.hpp"

namespace vmpi::onesided {

enum class Verb : std::uint16_t { fragment, bulk, ready, reply, note, global, global_reply };

using Bytes = std::span<const std::byte>;

/// How each record about a window starts.
struct Route {
  RecordHead head;
  ContextId context{};
  std::int32_t source = 0;     ///< in the window
  std::uint32_t sequence = 0;  ///< of a fragment, among those from this source to this target
};

/// A predefined operator or datatype, as a record names it.
template <typename Handle>
std::uint16_t number_of(Handle predefined) {
  return static_cast<std::uint16_t>(reinterpret_cast<std::uintptr_t>(predefined));
}

/// Asks for part of an Access. Its strips follow, and then what it puts, or its operand.
struct FragmentRecord {
  static constexpr Verb verb = Verb::fragment;
  static constexpr std::uint16_t fetches = 1;
  static constexpr std::uint16_t has_gaps = 2;  ///< so not all of `span` need be in the window

  Route route{};
  Span span{};                 ///< of the whole Access, so that all its fragments fail if one does
  std::int64_t position = 0;   ///< in its data
  std::uint32_t transfer = 0;  ///< the origin's name for it
  std::uint32_t strips = 0;
  std::uint16_t op = 0;  ///< the handles of an update
  std::uint16_t element = 0;
  Access::Kind kind{};
  std::uint16_t flags = 0;
};

/// Asks for a contiguous put or get, whose data takes the Port's bulk path.
struct BulkRecord {
  static constexpr Verb verb = Verb::bulk;

  Route route{};
  std::uint32_t transfer = 0;
  std::uint32_t puts = 0;
  Span span{};
  std::uint64_t ticket = 0;  ///< for a get
};

/// Asks for the data of a bulk put.
struct ReadyRecord {
  static constexpr Verb verb = Verb::ready;

  Route route{};
  std::uint64_t transfer = 0;
  std::uint64_t ticket = 0;
};

/// Says that a fragment or a bulk transfer has been done. What a fragment has fetched follows.
struct ReplyRecord {
  static constexpr Verb verb = Verb::reply;

  Route route{};
  std::uint32_t transfer = 0;
  std::uint32_t refused = 0;  ///< for being outside the window
  std::int64_t position = 0;
  std::int64_t bytes = 0;
};

enum class Note : std::uint32_t {
  post,
  complete,
  lock_shared,
  lock_exclusive,
  unlock_shared,
  unlock_exclusive,
  grant
};

/// Synchronization. Notes need no order: a lock that overtakes an unlock just waits for it.
struct NoteRecord {
  static constexpr Verb verb = Verb::note;

  Route route{};
  Note note{};
  std::int32_t target = 0;  ///< of a lock; Epochs::everyone means all in the process
};

/// Names a loaded file, wherever it was loaded.
struct ModuleId {
  std::uint64_t identity = 0;
  std::uint64_t path = 0;  ///< only tells apart copies of one file
};

/// Part of a private broadcast. The data follows.
struct GlobalRecord {
  static constexpr Verb verb = Verb::global;

  RecordHead head{};
  std::int32_t sender = 0;  ///< in the world
  std::uint32_t request = 0;
  ModuleId module{};
  std::uint64_t offset = 0;
};

struct GlobalReplyRecord {
  static constexpr Verb verb = Verb::global_reply;

  RecordHead head{};
  std::int32_t sender = 0;
  std::uint32_t request = 0;
  std::uint64_t refused = 0;  ///< because the module is not loaded
};

// Records with their trailing parts, which point into the bytes that were decoded.

struct Fragment : FragmentRecord {
  Strips places;
  std::int64_t bytes = 0;  ///< in `places`
  Update update;
  Bytes data;
  Bytes whole;
};

struct Reply : ReplyRecord {
  Bytes data;
};

struct Global : GlobalRecord {
  Bytes data;
};

using Record =
    std::variant<Fragment, BulkRecord, ReadyRecord, Reply, NoteRecord, Global, GlobalReplyRecord>;

/// Nothing unless the length, the verb and every field that can be judged alone are in range.
/// `bytes` is aligned to 8.
std::optional<Record> decode(Bytes bytes);

}  // namespace vmpi::onesided

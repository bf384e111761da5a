#include "onesided/records.hpp"

#include <cstring>
#include <type_traits>

namespace vmpi::onesided {
namespace {

static_assert(sizeof(FragmentRecord) + max_fragment <= Port::max_record);

/// Moves a T off the front of `bytes`, if they are enough.
template <typename T>
bool take(Bytes& bytes, T& record) {
  static_assert(std::has_unique_object_representations_v<T>);
  if (bytes.size() < sizeof record) return false;
  std::memcpy(static_cast<void*>(&record), bytes.data(), sizeof record);
  bytes = bytes.subspan(sizeof record);
  return true;
}

template <typename T, typename Valid>
std::optional<Record> decode_plain(Bytes bytes, Valid valid) {
  T record;
  if (!take(bytes, record) || !bytes.empty() || !valid(record)) return std::nullopt;
  return record;
}

bool decode_update(Fragment& fragment) {
  const Datatype* element =
      Datatype::predefined(reinterpret_cast<MPI_Datatype>(std::uintptr_t{fragment.element}));
  if (element == nullptr || element->size() == 0 || fragment.bytes % element->size() != 0) {
    return false;
  }
  const std::optional update =
      Update::of(reinterpret_cast<MPI_Op>(std::uintptr_t{fragment.op}), *element);
  if (!update) return false;
  fragment.update = *update;
  return std::ssize(fragment.data) == update->operand_bytes(fragment.bytes) &&
         (update->kind != Update::Kind::compare_and_swap || fragment.bytes == element->size());
}

std::optional<Record> decode_fragment(Bytes bytes) {
  Fragment fragment;
  fragment.whole = bytes;
  if (!take<FragmentRecord>(bytes, fragment) || fragment.strips == 0 ||
      fragment.strips > bytes.size() / sizeof(Strip)) {
    return std::nullopt;
  }
  fragment.places = {reinterpret_cast<const Strip*>(bytes.data()), fragment.strips};
  fragment.data = bytes.subspan(fragment.places.size_bytes());
  const std::optional total = measure(fragment.places, fragment.span);
  if (!total) return std::nullopt;
  fragment.bytes = *total;

  const bool fetches = (fragment.flags & FragmentRecord::fetches) != 0;
  bool valid = false;
  switch (fragment.kind) {
    case Access::Kind::put: valid = !fetches && std::ssize(fragment.data) == *total; break;
    case Access::Kind::get: valid = fetches && fragment.data.empty(); break;
    case Access::Kind::update: valid = decode_update(fragment); break;
  }
  return valid ? std::optional<Record>(fragment) : std::nullopt;
}

std::optional<Record> decode_reply(Bytes bytes) {
  Reply reply;
  if (!take<ReplyRecord>(bytes, reply) || reply.position < 0 || reply.bytes <= 0) {
    return std::nullopt;
  }
  reply.data = bytes;
  return reply;
}

std::optional<Record> decode_global(Bytes bytes) {
  Global global;
  if (!take<GlobalRecord>(bytes, global) || std::ssize(bytes) > max_fragment) return std::nullopt;
  global.data = bytes;
  return global;
}

}  // namespace

std::optional<Record> decode(Bytes bytes) {
  RecordHead head;
  if (Bytes copy = bytes; !take(copy, head)) return std::nullopt;
  const auto any = [](const auto& /*record*/) { return true; };
  switch (static_cast<Verb>(head.detail)) {
    case Verb::fragment: return decode_fragment(bytes);
    case Verb::bulk:
      return decode_plain<BulkRecord>(
          bytes, [](const BulkRecord& record) { return record.span.begin < record.span.end; });
    case Verb::ready: return decode_plain<ReadyRecord>(bytes, any);
    case Verb::reply: return decode_reply(bytes);
    case Verb::note:
      return decode_plain<NoteRecord>(
          bytes, [](const NoteRecord& record) { return record.note <= Note::grant; });
    case Verb::global: return decode_global(bytes);
    case Verb::global_reply: return decode_plain<GlobalReplyRecord>(bytes, any);
  }
  return std::nullopt;
}

}  // namespace vmpi::onesided

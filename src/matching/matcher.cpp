#include "matching/matcher.hpp"

namespace vmpi {

Matcher::Posted::Entry* Matcher::earliest_with_wildcards(Posted::Entry* exact, int source,
                                                         int tag) {
  Posted::Entry* earliest = exact;
  for (const std::uint64_t key : {key_of(MPI_ANY_SOURCE, tag), key_of(source, MPI_ANY_TAG),
                                  key_of(MPI_ANY_SOURCE, MPI_ANY_TAG)}) {
    Posted::Entry* entry = posted_.find(key);
    if (entry == nullptr) continue;
    if (earliest == nullptr || entry->value.first()->order < earliest->value.first()->order) {
      earliest = entry;
    }
  }
  return earliest;
}

void Matcher::keep(Message& message) {
  arrivals_.push(message);
  if (!exact_.empty()) exact_[key_of<0>(message)].push(message);
  if (!by_tag_.empty()) by_tag_[key_of<any_source>(message)].push(message);
  if (!by_source_.empty()) by_source_[key_of<any_tag>(message)].push(message);
}

template <int wildcards>
void Matcher::remove_from(FlatMap<Index<wildcards>>& index, Message& message) {
  if (index.empty()) return;
  auto& entry = *index.find(key_of<wildcards>(message));
  entry.value.remove(message);
  if (entry.value.empty()) index.erase(entry);
}

void Matcher::remove(Message& message) {
  arrivals_.remove(message);
  remove_from(exact_, message);
  remove_from(by_tag_, message);
  remove_from(by_source_, message);
}

template <int wildcards>
Message* Matcher::find_in(FlatMap<Index<wildcards>>& index, int source, int tag) {
  const std::uint64_t key = key_of(source, tag);
  if (index.empty()) {
    // Most programs find their message among the first few, and never pay for an index.
    constexpr int few = 8;
    Message* message = next(nullptr);
    for (int seen = 0; message != nullptr && seen < few; ++seen, message = next(message)) {
      if (key_of<wildcards>(*message) == key) return message;
    }
    if (message == nullptr) return nullptr;
    for (message = next(nullptr); message != nullptr; message = next(message)) {
      index[key_of<wildcards>(*message)].push(*message);
    }
  }
  const auto* entry = index.find(key);
  return entry != nullptr ? entry->value.first() : nullptr;
}

Message* Matcher::find_kept(int source, int tag) {
  switch (wildcards_of(source, tag)) {
    case 0: return find_in(exact_, source, tag);
    case any_source: return find_in(by_tag_, source, tag);
    case any_tag: return find_in(by_source_, source, tag);
    default: return arrivals_.first();
  }
}

}  // namespace vmpi

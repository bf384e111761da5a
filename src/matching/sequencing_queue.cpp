#include "matching/sequencing_queue.hpp"

#include "matching/message.hpp"

namespace vmpi {
namespace {

std::uint64_t key_of(int source, std::uint32_t sequence) {
  return static_cast<std::uint64_t>(source) << 32 | sequence;
}

}  // namespace

SequencingQueue::Peer& SequencingQueue::sparse_peer(int rank) {
  // An array is quicker, and no larger than the table once an eighth of the members are in it.
  constexpr std::size_t always_affordable = 8;
  if (8 * (sparse_.size() + always_affordable) < static_cast<std::size_t>(members_))
    return sparse_[rank];
  dense_.resize(members_);
  sparse_.for_each([&](std::uint64_t known, const Peer& record) { dense_[known] = record; });
  sparse_ = {};
  return dense_[rank];
}

void SequencingQueue::hold(Message& message) {
  early_[key_of(message.envelope.source, message.envelope.sequence)] = &message;
}

bool SequencingQueue::holds(int source, std::uint32_t sequence) const {
  return early_.find(key_of(source, sequence)) != nullptr;
}

Message* SequencingQueue::release_early(int source) {
  Peer& from = peer(source);
  auto* entry = early_.find(key_of(source, from.expected));
  if (entry == nullptr) return nullptr;
  Message* message = entry->value;
  early_.erase(*entry);
  ++from.expected;
  return message;
}

}  // namespace vmpi
